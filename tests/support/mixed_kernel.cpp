#include "tests/support/mixed_kernel.hpp"

#include <fmt/format.h>

namespace ptosim::testing {

std::string MixedKernel::text() const {
  const bool a3 = arch == "a3";
  const std::string head = fmt::format(R"(
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c16 = arith.constant 16 : index
    %c32 = arith.constant 32 : index
    %tall = arith.constant 65536 : index
    %at0 = arith.constant 0 : i64
    %slots_at = arith.constant 8192 : i32
    %block_i64 = pto.get_block_idx
    %block = arith.index_cast %block_i64 : i64 to index
    %ring_size = arith.constant {} : index
    %ring_at = arith.muli %block, %ring_size : index
    %own_ring = pto.addptr %ring, %ring_at : !pto.ptr<f32> -> !pto.ptr<f32>)",
                                       2 * slots * 1024);
  const std::string open = fmt::format(
      "{{dir_mask = 3, slot_size = 4096, slot_num = {}}} ({}c2v_consumer_buf = %slots_at : i32, "
      "v2c_consumer_buf = %slots_at : i32)",
      slots, a3 ? "gm_slot_buffer = %own_ring : !pto.ptr<f32>, " : "");
  // A5 puts a tile into L1 as it is, so it must be in fractals already.
  const std::string push = a3 ? "pto.tpush_to_aic(%mine : !half)"
                              : "%at_nz = arith.constant 4096 : i64 %nz = pto.alloc_tile addr = %at_nz : !fractals "
                                "pto.tmov ins(%mine : !half) outs(%nz : !fractals) pto.tpush_to_aic(%nz : !fractals)";
  return fmt::format(
      R"(!mat = !pto.tile_buf<mat, 32x32xf32, blayout=col_major, slayout=row_major>
!left = !pto.tile_buf<left, 32x32xf32, blayout={left_order}, slayout=row_major>
!right = !pto.tile_buf<right, 32x32xf32, slayout=col_major>
!acc = !pto.tile_buf<acc, 32x32xf32, blayout=col_major, slayout=row_major, fractal=1024>
!half = !pto.tile_buf<vec, {rows}x{cols}xf32>
!fractals = !pto.tile_buf<vec, {rows}x{cols}xf32, blayout=col_major, slayout=row_major>
!view = !pto.tensor_view<?x?xf32>
!part = !pto.partition_tensor_view<?x?xf32>
module attributes {{pto.target_arch = "{arch}"}} {{
  func.func @cube(%x: !pto.ptr<f32>, %w: !pto.ptr<f32>, %y: !pto.ptr<f32>, %ring: !pto.ptr<f32>)
      attributes {{pto.kernel_kind = #pto.kernel_kind<cube>}} {{{head}
    pto.aic_initialize_pipe {open}
    %wv = pto.make_tensor_view %w, shape = [%c32, %c32], strides = [%c32, %c1] : !view
    %wp = pto.partition_view %wv, offsets = [%c0, %c0], sizes = [%c32, %c32] : !view
    %w_mat = pto.alloc_tile addr = %at0 : !mat
    %left = pto.alloc_tile addr = %at0 : !left
    %right = pto.alloc_tile addr = %at0 : !right
    %acc = pto.alloc_tile addr = %at0 : !acc
    pto.tload ins(%wp : !part) outs(%w_mat : !mat)
    pto.tmov ins(%w_mat : !mat) outs(%right : !right)
    %n = arith.constant {tiles} : index
    scf.for %i = %c0 to %n step %c1 {{
      %in = pto.tpop_from_aiv {{split = {split}}} -> !mat
      pto.tmov ins(%in : !mat) outs(%left : !left)
      pto.tfree_from_aiv {{split = {split}}}
      pto.tmatmul ins(%left, %right : !left, !right) outs(%acc : !acc)
      pto.tpush_to_aiv(%acc : !acc) {{split = {split}}}
    }}
    return
  }}
  func.func @vector(%x: !pto.ptr<f32>, %w: !pto.ptr<f32>, %y: !pto.ptr<f32>, %ring: !pto.ptr<f32>,
                    %__pypto_spmd_subblock_idx: i32) attributes {{pto.kernel_kind = #pto.kernel_kind<vector>}} {{{head}
    pto.aiv_initialize_pipe {open}
    %xv = pto.make_tensor_view %x, shape = [%tall, %c32], strides = [%c32, %c1] : !view
    %yv = pto.make_tensor_view %y, shape = [%tall, %c32], strides = [%c32, %c1] : !view
    %which = arith.index_cast %__pypto_spmd_subblock_idx : i32 to index
    %shift = arith.muli %which, %c16 : index
    %mine = pto.alloc_tile addr = %at0 : !half
    %n = arith.constant {vector_tiles} : index
    %first = arith.muli %block, %n : index
    scf.for %i = %c0 to %n step %c1 {{
      %tile = arith.addi %first, %i : index
      %top = arith.muli %tile, %c32 : index
      %row = arith.addi %top, {row_shift} : index
      %xp = pto.partition_view %xv, offsets = [%row, {col_shift}], sizes = [%c{rows}, %c{cols}] : !view
      %yp = pto.partition_view %yv, offsets = [%row, {col_shift}], sizes = [%c{rows}, %c{cols}] : !view
      pto.tload ins(%xp : !part) outs(%mine : !half)
      {push} {{split = {split}}}
      %out = pto.tpop_from_aic {{split = {split}}} -> !half
      pto.tstore ins(%out : !half) outs(%yp : !part)
      pto.tfree_from_aic {{split = {split}}}
    }}
    return
  }}
}}
)",
      fmt::arg("arch", arch), fmt::arg("head", head), fmt::arg("open", open), fmt::arg("push", push),
      fmt::arg("split", split), fmt::arg("tiles", tiles), fmt::arg("vector_tiles", vector_tiles),
      fmt::arg("rows", split == 1 ? 16 : 32), fmt::arg("cols", split == 2 ? 16 : 32),
      fmt::arg("row_shift", split == 1 ? "%shift" : "%c0"), fmt::arg("col_shift", split == 2 ? "%shift" : "%c0"),
      fmt::arg("left_order", a3 ? "row_major" : "col_major"));
}

}  // namespace ptosim::testing
