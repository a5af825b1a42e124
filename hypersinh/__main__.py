from hypersinh.cli import main

main()
