if(PTOSIM_PYTEST AND NOT Python_ROOT_DIR)
  # The tests import the package, so it is built for the Python that runs them.
  get_filename_component(Python_ROOT_DIR ${PTOSIM_PYTEST}/../.. ABSOLUTE)
endif()
find_package(Python 3.10 COMPONENTS Interpreter Development.Module)
if(Python_FOUND)
  find_package(pybind11 2.10 CONFIG)
endif()
if(NOT pybind11_FOUND)
  message(STATUS "The Python package is not built: it needs pybind11 and Python's headers")
  return()
endif()

# It lies in lib/, from where it finds the kernels' headers as the program does.
Python_add_library(ptosim_python MODULE WITH_SOABI core.cpp)
target_link_libraries(ptosim_python PRIVATE ptosim::driver pybind11::headers)
target_compile_definitions(ptosim_python PRIVATE PTOSIM_VERSION="${PROJECT_VERSION}")
target_link_options(ptosim_python PRIVATE -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(ptosim_python PROPERTIES OUTPUT_NAME _core CXX_VISIBILITY_PRESET hidden
                                               LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
if(SKBUILD)
  install(TARGETS ptosim_python DESTINATION lib)
endif()

# With build/python on the PYTHONPATH, the package works without being installed.
set(package ${PROJECT_BINARY_DIR}/python/ptosim)
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/ptosim ptosim/*.py ptosim/py.typed)
foreach(source IN LISTS sources)
  configure_file(ptosim/${source} ${package}/${source} COPYONLY)
endforeach()
foreach(folder bin lib)
  file(CREATE_LINK ../../${folder} ${package}/${folder} SYMBOLIC)
endforeach()
