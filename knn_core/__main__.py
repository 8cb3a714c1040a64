from knn_core.cli import main

main()
