from ocbb.launch import main

main()
