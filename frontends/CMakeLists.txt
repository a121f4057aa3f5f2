add_subdirectory(ir)
add_subdirectory(driver)
add_subdirectory(cli)
