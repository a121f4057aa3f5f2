# The build tree has the layout of an installation, where the program finds the kernels' headers and libraries.
set(kernel_headers ${PROJECT_BINARY_DIR}/include/ptosim-kernel)
file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/include include/*.hpp include/*.h)
foreach(header IN LISTS headers)
  configure_file(include/${header} ${kernel_headers}/${header} COPYONLY)
endforeach()

# Kernels name the library's inner headers too. Each of those only brings in one of ptosim's.
function(forward_headers target)
  foreach(header IN LISTS ARGN)
    file(CONFIGURE OUTPUT ${kernel_headers}/pto/${header} CONTENT "#include \"${target}\"\n")
  endforeach()
endfunction()
forward_headers(pto/pto-inst.hpp
  common/debug.h common/event.hpp common/fifo.hpp common/fixpipe.hpp common/kernel_meta.hpp common/memory.hpp
  common/pto_instr.hpp common/pto_tile.hpp common/utils.hpp comm/comm_types.hpp comm/pto_comm_inst.hpp)
foreach(arch a2a3 a5)
  foreach(op MGather MScatter TAssign TInsert TLoad TMov TQuant TSort32 TStore TSync)
    forward_headers(pto/pto-inst.hpp npu/${arch}/${op}.hpp)
  endforeach()
  forward_headers(pto/pto-inst.hpp npu/${arch}/custom/TSyncCVID.hpp npu/${arch}/custom/TSync_Custom.hpp)
endforeach()

foreach(header asc_bf16 asc_fp16 common_functions device_atomic_functions device_functions device_sync_functions
               device_types device_warp_functions math_functions vector_functions)
  forward_headers(simt_api/asc_simt.h ../simt_api/${header}.h)
endforeach()

add_library(ptosim_kernel_headers INTERFACE)
target_include_directories(ptosim_kernel_headers INTERFACE include)

# Linked into each built kernel. ptosim finds a kernel's place by the frame records that lead to a hook.
add_library(ptosim_device STATIC device/arguments.cpp device/fresh_stack.cpp device/hooks.cpp)
target_link_libraries(ptosim_device PRIVATE ptosim_kernel_headers)
target_compile_options(ptosim_device PRIVATE -fno-omit-frame-pointer -fno-optimize-sibling-calls -fno-sanitize=all -g0
                                             -fvisibility=hidden -fno-lto)
set_target_properties(ptosim_device PROPERTIES ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

ptosim_library(cpp ^device/)
target_link_libraries(ptosim_cpp PUBLIC ptosim::kernel ptosim_kernel_headers PRIVATE PkgConfig::Dw Boost::headers ${CMAKE_DL_LIBS})
# A core leaves a kernel by a long jump on its own stack, which the fortified one takes for an error.
target_compile_options(ptosim_cpp PRIVATE -U_FORTIFY_SOURCE)
add_dependencies(ptosim_cpp ptosim_device)
