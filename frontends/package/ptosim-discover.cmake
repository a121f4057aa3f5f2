# What ctest runs for ptosim_add_tests, which sets the variables.
set(listing "${program}" ${given_COMMAND} --list ${given_OPTIONS} -- ${given_UNPARSED_ARGUMENTS})
execute_process(COMMAND ${listing} WORKING_DIRECTORY "${given_DIRECTORY}" OUTPUT_VARIABLE kernels ERROR_QUIET
                RESULT_VARIABLE status)
if(NOT status EQUAL 0)
  # This test fails, and says why. With no test at all, a wrong path would pass.
  add_test("${given_PREFIX}NOT_FOUND" ${listing})
  set_tests_properties("${given_PREFIX}NOT_FOUND"
                       PROPERTIES WORKING_DIRECTORY "${given_DIRECTORY}" LABELS "${given_LABELS}")
  set(kernels "")
endif()
# A list would split a name at its semicolons.
while(kernels MATCHES "^([^\n]*)\n(.*)$")
  set(kernel "${CMAKE_MATCH_1}")
  set(kernels "${CMAKE_MATCH_2}")
  add_test("${given_PREFIX}${kernel}" "${program}" ${given_COMMAND} ${given_OPTIONS} -- "${kernel}")
  set_tests_properties("${given_PREFIX}${kernel}"
                       PROPERTIES WORKING_DIRECTORY "${given_DIRECTORY}" LABELS "${given_LABELS}")
endwhile()
