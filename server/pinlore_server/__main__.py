from pinlore_server.main import main

main()
