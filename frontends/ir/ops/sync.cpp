// Flags, events, barriers and buffer ids.
#include <fmt/ranges.h>

#include "frontends/ir/lowering.hpp"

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

Pipe named_pipe(Lowering& lowering, std::string_view attribute) {
  lowering.traits().synchronises = true;
  const auto& [text, position] = lowering.attribute(attribute);
  constexpr std::string_view kPrefix = "PIPE_";
  if (text.starts_with(kPrefix)) {
    if (const auto pipe = isa::from_name<Pipe>(std::string_view(text).substr(kPrefix.size()))) return *pipe;
  }
  for (const auto& [name, pipe] : kOpClasses) {
    if (name == text) return pipe;
  }
  lowering.fail(position, fmt::format("{} does not name one pipe; expected PIPE_ and one of {}", text,
                                      fmt::join(isa::kNames<Pipe>, ", ")));
}

using FlagCall = void (sim::Core::*)(sim::Flag, const sim::Origin&);

template <FlagCall Call>
void static_flag(Lowering& lowering) {
  constexpr std::array<std::string_view, sim::kEventIds> kEvents{"EVENT_ID0", "EVENT_ID1", "EVENT_ID2", "EVENT_ID3",
                                                                 "EVENT_ID4", "EVENT_ID5", "EVENT_ID6", "EVENT_ID7"};
  const sim::Flag flag{named_pipe(lowering, "from"), named_pipe(lowering, "to"),
                       static_cast<int64_t>(lowering.choice_attribute("event", kEvents))};
  lowering.emit([flag](Frame& frame) { (frame.core.*Call)(flag, frame.origin); });
}

template <FlagCall Call>
void dynamic_flag(Lowering& lowering) {
  lowering.emit([from = named_pipe(lowering, "from"), to = named_pipe(lowering, "to"),
                 event = lowering.operand("event", {Type::Kind::Index}).slot](Frame& frame) {
    (frame.core.*Call)({from, to, frame.integer(event)}, frame.origin);
  });
}

void barrier(Lowering& lowering) {
  if (lowering.attribute("pipe").text == "PIPE_ALL") {
    lowering.traits().synchronises = true;
    return lowering.emit([](Frame& frame) { frame.core.barrier_all(frame.origin); });
  }
  lowering.emit([pipe = named_pipe(lowering, "pipe")](Frame& frame) { frame.core.barrier(pipe, frame.origin); });
}

int buffer_id(Lowering& lowering) { return static_cast<int>(lowering.integer_attribute("id", 0, sim::kBufferIds - 1)); }

void get_buffer(Lowering& lowering) {
  lowering.emit([pipe = named_pipe(lowering, "pipe"), id = buffer_id(lowering),
                 waits = lowering.integer_attribute("mode", 0, 1, 0) == 0](Frame& frame) {
    frame.core.get_buffer(pipe, id, waits, frame.origin);
  });
}

void release_buffer(Lowering& lowering) {
  // What mode 1 does to a release is not documented.
  lowering.integer_attribute("mode", 0, 0, 0);
  lowering.emit([pipe = named_pipe(lowering, "pipe"), id = buffer_id(lowering)](Frame& frame) {
    frame.core.release_buffer(pipe, id, frame.origin);
  });
}

}  // namespace

std::vector<OpForm> sync_forms() {
  using sim::Core;
  constexpr std::string_view kFlag = "[ $from , $to , $event ] {}";
  constexpr std::string_view kDynamicFlag = "[ $from , $to , %event ] {}";
  constexpr std::string_view kBuffer = "[ $pipe , $id (? , $mode ?) ] {}";
  constexpr isa::EnumSet<isa::Arch> kA5{isa::Arch::A5};
  // clang-format off
  std::vector<OpForm> forms{
      {"pto.set_flag", "raises a flag once its pipe's earlier work has finished", kFlag, static_flag<&Core::set_flag>},
      {"pto.wait_flag", "holds a pipe until a flag is up, and clears it", kFlag, static_flag<&Core::wait_flag>},
      {"pto.set_flag_dyn", "set_flag with an event id known at run time", kDynamicFlag, dynamic_flag<&Core::set_flag>},
      {"pto.wait_flag_dyn", "wait_flag with an event id known at run time", kDynamicFlag, dynamic_flag<&Core::wait_flag>},
      {"pto.record_event", "set_flag with pipes named by op class", kFlag, static_flag<&Core::set_flag>},
      {"pto.wait_event", "wait_flag with pipes named by op class", kFlag, static_flag<&Core::wait_flag>},
      {"pto.barrier", "finishes the earlier work of one pipe, or of all", "$pipe {}", barrier},
      {"pto.barrier_sync", "barrier with the pipe named by op class", "[ $pipe ] {}", barrier},
      {"pto.get_buf", "holds a pipe until every earlier rls_buf of the id has fired", kBuffer, get_buffer, kA5},
      {"pto.rls_buf", "releases a buffer id once its pipe's earlier work has finished", kBuffer, release_buffer, kA5},
  };
  // clang-format on
  for (OpForm& form : forms) form.pipes = pipes_of(isa::CoreKind::Fused);
  return forms;
}

}  // namespace ptosim::ir
