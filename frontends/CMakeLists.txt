add_subdirectory(ir)
add_subdirectory(cpp)
add_subdirectory(driver)
add_subdirectory(cli)
add_subdirectory(host)
add_subdirectory(python)

configure_file(harness/golden.py ${PROJECT_BINARY_DIR}/share/ptosim/golden.py COPYONLY)
install(FILES harness/golden.py DESTINATION share/ptosim)
