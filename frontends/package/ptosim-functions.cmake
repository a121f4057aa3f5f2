# ptosim_add_kernels(<target> <source>... [ARCH a3|a5] [KIND vector|cube|mixed] [PTO_ISA <folder>])
#
# Builds sources with kernels or launches into the target, with its include directories and definitions, and links it
# against the ACL stand-in.
function(ptosim_add_kernels target)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "ARCH;KIND;PTO_ISA" "")
  set(options "")
  if(given_ARCH)
    list(APPEND options --arch ${given_ARCH})
  endif()
  if(given_KIND)
    list(APPEND options --kind ${given_KIND})
  endif()
  if(given_PTO_ISA)
    cmake_path(ABSOLUTE_PATH given_PTO_ISA NORMALIZE)
    list(APPEND options --pto-isa ${given_PTO_ISA})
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

# ptosim_add_tests(<path>... [COMMAND check|run|verify] [PREFIX <text>] [OPTIONS <option>...] [LABELS <label>...])
#
# Registers each kernel under the paths as a CTest test. Paths, those in the options too, are relative to the current
# source directory. They are searched each time that ctest starts, so a new kernel needs no new configuration.
function(ptosim_add_tests)
  cmake_parse_arguments(PARSE_ARGV 0 given "" "COMMAND;PREFIX" "OPTIONS;LABELS")
  if(NOT given_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "ptosim_add_tests needs a kernel or a directory")
  endif()
  if(NOT DEFINED given_COMMAND)
    set(given_COMMAND check)
  elseif(NOT given_COMMAND MATCHES "^(check|run|verify)$")
    message(FATAL_ERROR "ptosim_add_tests: COMMAND is ${given_COMMAND}; expected check, run or verify")
  endif()
  if(NOT DEFINED given_PREFIX)
    set(given_PREFIX "ptosim.")
  endif()
  set(given_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
  set(script "")
  foreach(name COMMAND PREFIX DIRECTORY OPTIONS LABELS UNPARSED_ARGUMENTS)
    string(APPEND script "set(given_${name} [=====[${given_${name}}]=====])\n")
  endforeach()
  string(SHA1 digest "${script}")
  set(stem "${CMAKE_CURRENT_BINARY_DIR}/ptosim-tests-${digest}")
  file(READ "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/ptosim-discover.cmake" discovery)
  # Only the program's path goes through a generator expression, which would read the user's text as well.
  file(GENERATE OUTPUT "${stem}-$<CONFIG>.txt" CONTENT "$<TARGET_FILE:ptosim::ptosim>")
  get_property(has_many_configurations GLOBAL PROPERTY GENERATOR_IS_MULTI_CONFIG)
  set(configuration "${CMAKE_BUILD_TYPE}")
  if(has_many_configurations)
    set(configuration "\${CTEST_CONFIGURATION_TYPE}")
  endif()
  file(WRITE "${stem}.cmake"
       "${script}set(stem [=====[${stem}]=====])\nfile(READ \"\${stem}-${configuration}.txt\" program)\n${discovery}")
  set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES "${stem}.cmake")
endfunction()
