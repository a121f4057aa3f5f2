#include "frontends/ir/moves/forms.hpp"

#include <algorithm>

namespace ptosim::ir::moves {
namespace {

/// The ops that a case with an upstream golden executes.
constexpr std::string_view kCovered =
    "get_ctrl sbitset1 set_atomic_add set_atomic_none set_atomic_s32 set_ctrl set_loop1_stride_outtoub "
    "set_loop1_stride_ubtoout set_loop2_stride_outtoub set_loop2_stride_ubtoout set_loop_size_outtoub "
    "set_loop_size_ubtoout mad mad_acc mad_bias mad_mx mad_mx_acc mad_mx_bias mte_gm_l1 mte_gm_l1_frac mte_gm_ub "
    "mte_l0c_gm mte_l0c_l1 mte_l0c_ub mte_l1_bt mte_l1_fb mte_l1_l0a mte_l1_l0a_mx mte_l1_l0b mte_l1_l0b_mx "
    "mte_l1_ub mte_ub_gm mte_ub_ub copy_cbuf_to_ubuf copy_gm_to_ubuf copy_ubuf_to_cbuf copy_ubuf_to_gm "
    "load_cbuf_to_ca vbitsort vmrgsort4 get_vms4_sr";

constexpr auto kNotes = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"pto.mte_gm_ub",
     "Padding ends with each burst's last block, as the vendor's manual says; PTOAS's docs fill up to dst_stride. On "
     "a3, ptoas copies only the whole blocks of each burst."},
    {"pto.mte_l1_ub",
     "len_burst counts blocks, and the strides of nburst are gaps in blocks. PTOAS's docs say bytes, but its goldens "
     "and its lowering do not."},
    {"pto.mte_l1_l0a",
     "start_row and start_col count fractals, since ptoas passes them on as they are. For 4-bit floats it halves "
     "start_col."},
    {"pto.mte_l0c_gm",
     "The source stride of loop3 counts rows of 16 elements, as in pto-isa; PTOAS's docs say 32 bytes. A slope of "
     "pre_relu takes the place of the scale, as the vendor's manual says."},
    {"pto.mad",
     "Without sat or nosat, CTRL decides, and it starts as nosat. The vendor's manual says sat, but a golden needs "
     "nosat."},
});

}  // namespace

std::vector<OpForm> forms() {
  std::vector<OpForm> all;
  for (const auto family : {accumulator_store_forms, burst_forms, cube_load_forms, product_forms, sort_forms})
    std::ranges::move(family(), std::back_inserter(all));
  for (OpForm& form : all) form.has_effect = true;
  std::ranges::move(raw_forms(), std::back_inserter(all));
  const std::vector<std::string_view> covered = words_of(kCovered);
  for (OpForm& form : all) {
    form.is_uncovered = std::ranges::count(covered, std::string_view(form.name).substr(form.name.find('.') + 1)) == 0;
    for (const auto& [name, note] : kNotes) {
      if (name == form.name) form.note = note;
    }
  }
  return all;
}

}  // namespace ptosim::ir::moves
