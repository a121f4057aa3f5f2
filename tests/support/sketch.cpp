#include "tests/support/sketch.hpp"

#include <fmt/format.h>

#include <iterator>
#include <sstream>

namespace ptosim::testing {
namespace {

int rows_of(const std::string& tile) { return std::isupper(static_cast<unsigned char>(tile.front())) != 0 ? 16 : 8; }
std::string type_of(const std::string& tile) { return fmt::format("!pto.tile_buf<vec, {}x64xf32>", rows_of(tile)); }
std::string typed(const std::string& tile) { return fmt::format("%{} : {}", tile, type_of(tile)); }

std::string transfer(const std::vector<std::string>& words, std::size_t line) {
  const bool loads = words[0] == "load";
  std::string matrix = loads ? "x" : "y";
  std::string row = "0";
  for (std::size_t i = 2; i < words.size(); ++i) (words[i] == "x" || words[i] == "y" ? matrix : row) = words[i];
  const std::string window = fmt::format("%w{} : !pto.partition_tensor_view<{}x64xf32>", line, rows_of(words[1]));
  return fmt::format(
      "%r{0} = arith.constant {1} : index %w{0} = pto.partition_view %{2}v, offsets = [%r{0}, %c0], "
      "sizes = [%c{3}, %c64] : !pto.tensor_view<?x?xf32> pto.t{4} ins({5}) outs({6})",
      line, row, matrix, rows_of(words[1]), words[0], loads ? window : typed(words[1]),
      loads ? typed(words[1]) : window);
}

std::string scalar_access(const std::vector<std::string>& words, std::size_t line) {
  if (words.size() == 1) return "pto.cmo.cacheinvalid all #pto.address_space<gm>";
  const std::string buffer = words.size() > 2 ? words[1] : words[0] == "read" ? "x" : "y";
  const std::string index = fmt::format("%r{} = arith.constant {} : index ", line, words.back());
  if (words[0] == "read")
    return index + fmt::format("%e{0} = pto.load_scalar %{1}[%r{0}] : !pto.ptr<f32> -> f32", line, buffer);
  if (words[0] == "write")
    return index + fmt::format("pto.store_scalar %one, %{}[%r{}] : !pto.ptr<f32>, f32", buffer, line);
  return index + fmt::format(
                     "%p{0} = pto.addptr %{1}, %r{0} : !pto.ptr<f32> -> !pto.ptr<f32> pto.cmo.cacheinvalid %p{0} "
                     "single_cache_line : !pto.ptr<f32>",
                     line, buffer);
}

std::string expand(const std::string& step, std::size_t line, int& depth) {
  if (step.find_first_of("%.") != std::string::npos) return step;
  std::istringstream stream(step);
  const std::vector<std::string> w{std::istream_iterator<std::string>(stream), {}};
  const std::string& op = w.at(0);
  if (op == "load" || op == "store") return transfer(w, line);
  if (op == "neg") return fmt::format("pto.tneg ins({}) outs({})", typed(w.at(1)), typed(w.at(2)));
  if (op == "tile") {
    return fmt::format("%at_{0} = arith.constant {1} : i64 %{0} = pto.alloc_tile addr = %at_{0} : {2}", w.at(1),
                       w.at(2), type_of(w[1]));
  }
  if (op == "fill") return fmt::format("pto.texpands ins(%one : f32) outs({})", typed(w.at(1)));
  if (op == "rsqrt") {
    return fmt::format("pto.trsqrt ins(%{}, %{} : {}, {}) outs({})", w.at(1), w.at(3), type_of(w[1]), type_of(w[3]),
                       typed(w[2]));
  }
  if (op == "set" || op == "wait") {
    return fmt::format("pto.{}_flag[<PIPE_{}>, <PIPE_{}>, <EVENT_ID{}>]", op, w.at(1), w.at(2), w.at(3));
  }
  if (op == "get" || op == "rls") return fmt::format("pto.{}_buf[<PIPE_{}>, {}]", op, w.at(1), w.at(2));
  if (op == "barrier") return fmt::format("pto.barrier <PIPE_{}>", w.at(1));
  if (op == "read" || op == "write" || op == "flush") return scalar_access(w, line);
  if (op == "peek")
    return fmt::format("%e{} = pto.tgetval ins(%{}, %c0 : {}, index) outs : f32", line, w.at(1), type_of(w[1]));
  if (op == "poke") return fmt::format("pto.tsetval ins(%c0, %one : index, f32) outs({})", typed(w.at(1)));
  if (op == "fence") return "pto.fence.barrier_all #pto.fence_scope<gm>";
  if (op == "syncall")
    return "pto.syncall() mode = #pto.sync_all_mode<hard>, core_type = #pto.sync_core_type<aiv_only>";
  if (op == "xset")
    return fmt::format("pto.sync.set <PIPE_{}>, {} {{ffts_mode = {} : i32}}", w.at(1), w.at(2), w.at(3));
  if (op == "xwait") return fmt::format("pto.sync.wait <PIPE_MTE2>, {}", w.at(1));
  if (op == "block") {
    ++depth;
    return fmt::format(
        "%b{0} = pto.get_block_idx %n{0} = arith.constant {1} : i64 %is{0} = arith.cmpi eq, %b{0}, %n{0} : i64 scf.if "
        "%is{0} {{",
        line, w.at(1));
  }
  if (op == "for") {
    return fmt::format("%n{0} = arith.constant {1} : index scf.for %{2:c} = %c0 to %n{0} step %c1 {{", line, w.at(1),
                       'i' + depth++);
  }
  if (op == "if") {
    return fmt::format("%first{0} = arith.cmpi eq, %{1:c}, %c0 : index scf.if %first{0} {{", line, 'i' + depth++ - 1);
  }
  if (op != "end") throw std::invalid_argument("unknown step: " + step);
  --depth;
  return "}";
}

}  // namespace

std::string sketch(const std::vector<std::string>& steps, const std::string& arch, Start start) {
  std::string text = fmt::format(
      "module attributes {{pto.target_arch = \"{}\"}} {{ func.func @k(%x: !pto.ptr<f32>, %y: !pto.ptr<f32>) "
      "attributes {{pto.kernel_kind = #pto.kernel_kind<vector>}} {{ %one = arith.constant 1.0 : f32",
      arch);
  for (const int value : {0, 1, 8, 16, 64, 1024}) text += fmt::format(" %c{0} = arith.constant {0} : index", value);
  for (const char* matrix : {"x", "y"}) {
    text += fmt::format(
        " %{0}v = pto.make_tensor_view %{0}, shape = [%c1024, %c64], strides = [%c64, %c1] : !pto.tensor_view<?x?xf32>",
        matrix);
  }
  for (const auto& [tile, address] :
       {std::pair{"a", 0}, {"h", 1024}, {"b", 2048}, {"c", 4096}, {"A", 8192}, {"B", 12288}}) {
    text += fmt::format(" %at_{0} = arith.constant {1} : i64 %{0} = pto.alloc_tile addr = %at_{0} : {2}", tile, address,
                        type_of(tile));
    if (start == Start::Filled)
      text += fmt::format(" pto.texpands ins(%one : f32) outs({}) pto.barrier <PIPE_ALL>", typed(tile));
  }
  int depth = 0;
  for (std::size_t i = 0; i < steps.size(); ++i) text += fmt::format("\n{}", expand(steps[i], i, depth));
  return text + "\nreturn } }\n";
}

}  // namespace ptosim::testing
