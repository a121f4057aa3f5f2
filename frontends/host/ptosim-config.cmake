include(${CMAKE_CURRENT_LIST_DIR}/ptosim-targets.cmake)

# ptosim_add_kernels(<target> <source>... [ARCH a3|a5] [KIND vector|cube|mixed])
#
# Builds sources with kernels or launches into the target, with its include directories and definitions, and links it
# against the ACL stand-in.
function(ptosim_add_kernels target)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "ARCH;KIND" "")
  set(options "")
  if(given_ARCH)
    list(APPEND options --arch ${given_ARCH})
  endif()
  if(given_KIND)
    list(APPEND options --kind ${given_KIND})
  endif()
  set(includes "$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>")
  set(definitions "$<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>")
  set(standard "$<TARGET_PROPERTY:${target},CXX_STANDARD>")
  foreach(source IN LISTS given_UNPARSED_ARGUMENTS)
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    cmake_path(GET source STEM stem)
    string(SHA1 digest "${source}")
    string(SUBSTRING ${digest} 0 8 digest)
    set(object ${CMAKE_CURRENT_BINARY_DIR}/${target}-${stem}-${digest}.o)
    add_custom_command(
      OUTPUT ${object}
      COMMAND ${CMAKE_COMMAND} -E env PTOSIM_CXX=${CMAKE_CXX_COMPILER} $<TARGET_FILE:ptosim::ptosim> c++ ${options}
              "$<$<BOOL:${includes}>:-I$<JOIN:${includes},;-I>>" "$<$<BOOL:${definitions}>:-D$<JOIN:${definitions},;-D>>"
              "$<$<IN_LIST:${standard},20;23;26>:-std=gnu++${standard}>"
              -c ${source} -o ${object} -MD -MF ${object}.d -MT ${object}
      DEPENDS ${source} $<TARGET_FILE:ptosim::ptosim>
      DEPFILE ${object}.d
      COMMENT "Building the kernels of ${source}"
      COMMAND_EXPAND_LISTS VERBATIM)
    target_sources(${target} PRIVATE ${object})
  endforeach()
  # The property takes it whichever signature of target_link_libraries the project uses.
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES ptosim::host)
  set_target_properties(${target} PROPERTIES LINKER_LANGUAGE CXX)
endfunction()
