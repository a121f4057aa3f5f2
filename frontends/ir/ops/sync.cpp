// The ops that synchronise the pipes of one core: flags, events, barriers and buffer ids.
#include <fmt/ranges.h>

#include "frontends/ir/ops/pipes.hpp"
#include "frontends/ir/ops/table.hpp"

namespace ptosim::ir {
namespace {

using isa::Pipe;

/// Events and buffer ids may name a pipe by the class of ops that it runs.
constexpr std::array<std::pair<std::string_view, Pipe>, 11> kOpClasses{{{"TLOAD", Pipe::MTE2},
                                                                        {"TSTORE_VEC", Pipe::MTE3},
                                                                        {"TSTORE_ACC", Pipe::FIX},
                                                                        {"TMOV_M2S", Pipe::FIX},
                                                                        {"TMOV_V2M", Pipe::FIX},
                                                                        {"TMOV_M2L", Pipe::MTE1},
                                                                        {"TMOV_M2B", Pipe::MTE1},
                                                                        {"TMATMUL", Pipe::M},
                                                                        {"TVEC", Pipe::V},
                                                                        {"TVECWAIT_EVENT", Pipe::V},
                                                                        {"TMOV_M2V", Pipe::V}}};

Pipe synchronised_pipe(Lowering& lowering, std::string_view attribute) {
  lowering.traits().synchronises = true;
  return named_pipe(lowering, attribute);
}

using FlagCall = void (sim::PipeSync::*)(sim::Flag, const sim::OpInstance&);

template <FlagCall Call>
void static_flag(Lowering& lowering) {
  constexpr std::array<std::string_view, sim::kEventIds> kEvents{"EVENT_ID0", "EVENT_ID1", "EVENT_ID2", "EVENT_ID3",
                                                                 "EVENT_ID4", "EVENT_ID5", "EVENT_ID6", "EVENT_ID7"};
  const bool by_class = lowering.op().attributes.contains("src_op");
  const sim::Flag flag{synchronised_pipe(lowering, by_class ? "src_op" : "src_pipe"),
                       synchronised_pipe(lowering, by_class ? "dst_op" : "dst_pipe"),
                       static_cast<int64_t>(lowering.choice_attribute("event_id", kEvents))};
  lowering.context().program.flags.add(flag);
  lowering.emit([flag](Frame& frame) { (frame.core().pipes().*Call)(flag, frame.origin); });
}

template <FlagCall Call>
void dynamic_flag(Lowering& lowering) {
  const Pipe from = synchronised_pipe(lowering, "src_pipe");
  const Pipe to = synchronised_pipe(lowering, "dst_pipe");
  const Value id = lowering.operand("event", {Type::Kind::Index});
  for (int i = 0; i < sim::kEventIds && i <= id.greatest.value_or(i); ++i)
    lowering.context().program.flags.add({from, to, i});
  lowering.emit([from, to, event = id.slot](Frame& frame) {
    (frame.core().pipes().*Call)({from, to, frame.integer(event)}, frame.origin);
  });
}

void barrier(Lowering& lowering) {
  const std::string_view name = lowering.op().attributes.contains("pipe") ? "pipe" : "op_type";
  if (lowering.attribute(name).text == "PIPE_ALL") {
    lowering.traits().synchronises = true;
    return lowering.emit([](Frame& frame) { frame.core().pipes().barrier_all(frame.origin); });
  }
  lowering.emit(
      [pipe = synchronised_pipe(lowering, name)](Frame& frame) { frame.core().pipes().barrier(pipe, frame.origin); });
}

/// Lowers get_buf or rls_buf. With any mode but 0, a get does not wait. The mode's effect on a release is not
/// documented, so every release behaves as in mode 0.
template <bool Gets>
void buffer_op(Lowering& lowering) {
  const std::optional<Value> dynamic = lowering.optional_operand("id", {Type::Kind::Index});
  lowering.emit([pipe = synchronised_pipe(lowering, "op_type"), slot = dynamic ? dynamic->slot : -1,
                 fixed = dynamic ? 0 : lowering.integer_attribute("buf_id", 0, sim::kBufferIds - 1),
                 waits = lowering.integer_attribute("mode", 0, INT32_MAX, 0) == 0](Frame& frame) {
    const int64_t id = slot >= 0 ? frame.integer(slot) : fixed;
    if (Gets) return frame.core().pipes().get_buffer(pipe, id, waits, frame.origin);
    frame.core().pipes().release_buffer(pipe, id, frame.origin);
  });
}

void sync_tiles(Lowering& lowering) {
  lowering.operands("tiles", Lowering::kViews | Lowering::Kinds{Type::Kind::Tile});
  lowering.emit([](Frame& frame) { frame.core().count_instruction(frame.origin); });
}

}  // namespace

Pipe named_pipe(Lowering& lowering, std::string_view attribute) {
  const Attribute& given = lowering.attribute(attribute);
  const std::string& text = given.text;
  constexpr std::string_view kPrefix = "PIPE_";
  if (text.starts_with(kPrefix)) {
    if (const auto pipe = isa::from_name<Pipe>(std::string_view(text).substr(kPrefix.size()))) return *pipe;
  }
  for (const auto& [name, pipe] : kOpClasses) {
    if (name == text) return pipe;
  }
  lowering.fail(given.position, fmt::format("{} does not name one pipe; expected PIPE_ and one of {}", text,
                                            fmt::join(isa::kNames<Pipe>, ", ")));
}

std::vector<OpForm> sync_forms() {
  using sim::PipeSync;
  constexpr std::string_view kFlag = "[ $src_pipe , $dst_pipe , $event_id ] {}";
  constexpr std::string_view kEvent = "[ $src_op , $dst_op , $event_id ] {}";
  constexpr std::string_view kDynamicFlag = "[ $src_pipe , $dst_pipe , %event ] {}";
  constexpr std::string_view kBuffer = "(? [ ?) $op_type , $buf_id (? , $mode ?) (? ] ?) {}";
  constexpr std::string_view kDynamicBuffer = "(? [ ?) $op_type , %id (? , $mode ?) (? ] ?) {}";
  constexpr isa::EnumSet<isa::Arch> kA5{isa::Arch::A5};
  // clang-format off
  std::vector<OpForm> forms{
      {"pto.set_flag", "raises a flag once its pipe's earlier work has finished", kFlag, static_flag<&PipeSync::set_flag>},
      {"pto.wait_flag", "holds a pipe until a flag is up, and clears it", kFlag, static_flag<&PipeSync::wait_flag>},
      {"pto.set_flag_dyn", "set_flag with an event id known at run time", kDynamicFlag, dynamic_flag<&PipeSync::set_flag>},
      {"pto.wait_flag_dyn", "wait_flag with an event id known at run time", kDynamicFlag,
       dynamic_flag<&PipeSync::wait_flag>},
      {"pto.record_event", "set_flag with pipes named by op class", kEvent, static_flag<&PipeSync::set_flag>},
      {"pto.wait_event", "wait_flag with pipes named by op class", kEvent, static_flag<&PipeSync::wait_flag>},
      {"pto.barrier", "finishes the earlier work of one pipe, or of all", "$pipe {}", barrier},
      {"pto.barrier_sync", "barrier with the pipe named by op class", "[ $op_type ] {}", barrier},
      {"pto.get_buf", "holds a pipe until every earlier rls_buf of the id has fired", kBuffer, buffer_op<true>, kA5},
      {"pto.rls_buf", "releases a buffer id once its pipe's earlier work has finished", kBuffer, buffer_op<false>, kA5},
      {"pto.get_buf_dyn", "get_buf with an id known at run time", kDynamicBuffer, buffer_op<true>, kA5},
      {"pto.rls_buf_dyn", "rls_buf with an id known at run time", kDynamicBuffer, buffer_op<false>, kA5},
  };
  // clang-format on
  for (OpForm& form : forms) form.pipes = pipes_of(isa::CoreKind::Fused);
  forms.push_back({"pto.tsync", "names tiles, and orders nothing", "ins ( %tiles* : !tiles* ) {}", sync_tiles});
  return forms;
}

}  // namespace ptosim::ir
