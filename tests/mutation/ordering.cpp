#include "tests/mutation/ordering.hpp"

#include <algorithm>
#include <map>

namespace ptosim::mutation {
namespace {

using isa::Pipe;
using isa::Role;
using Kind = sim::Action::Kind;

bool share_a_byte(const isa::Stripe& a, const isa::Stripe& b) {
  if (a.end() <= b.begin || b.end() <= a.begin) return false;
  for (int64_t i = 0, j = 0; i < a.count && j < b.count;) {
    const int64_t a_begin = a.begin + i * a.stride;
    const int64_t b_begin = b.begin + j * b.stride;
    if (a_begin < b_begin + b.run && b_begin < a_begin + a.run) return true;
    ++(a_begin < b_begin ? i : j);
  }
  return false;
}

std::string excuse_of(const sim::Event& first, const sim::Touch& a, const sim::Event& second, const sim::Touch& b,
                      isa::Arch arch) {
  if (first.core != second.core || first.pipe != second.pipe) return "";
  const auto loads = [](const sim::Event& event) { return event.touches.back().memory.space == isa::Space::Gm; };
  const auto reads_it = [&](const sim::Touch& touch) {
    return touch.bytes == a.bytes && (touch.role == Role::Read || touch.role == Role::Update);
  };
  const auto writes_it = [&](const sim::Touch& touch) {
    return touch.bytes == a.bytes && (touch.role == Role::Write || touch.role == Role::Update);
  };
  if (first.pipe == Pipe::S || (first.pipe == Pipe::V && arch == isa::Arch::A5)) return "pipe runs in order";
  if (a.role == Role::Hidden && b.role == Role::Hidden) return "library scratch";
  if (first.pipe == Pipe::MTE2 && loads(first) && loads(second)) return "load after load";
  if (a.bytes != b.bytes) return "";
  if (first.pipe == Pipe::M) return "matmul chain";
  const bool is_long = a.bytes.count == 1 && a.bytes.run > 15 * isa::kRepeatBytes;
  const bool passes_it_on = !leaves_garbage(a.role) && !leaves_garbage(b.role) &&
                            std::ranges::any_of(first.touches, writes_it) &&
                            std::ranges::any_of(second.touches, reads_it);
  return first.pipe == Pipe::V && is_long && passes_it_on ? "long vector chain" : "";
}

/// Nodes for the start and the end of each record, and for "all operations of a pipe so far have ended".
class Graph {
 public:
  explicit Graph(const sim::Recording& recording) : signals_(recording.signals.size()) {
    for (int& node : signals_) node = add({});
    for (const sim::Recording::Stream& stream : recording.streams) add_core(stream);
  }

  /// Of a pipe's operations, in order.
  struct Nodes {
    std::vector<int> starts;
    std::vector<int> all_ended;
  };
  std::map<std::pair<int, Pipe>, Nodes> pipes;

  /// For each node, how many of the pipe's operations have a path to it.
  std::vector<std::size_t> reach_of(const Nodes& pipe) const {
    std::vector<std::size_t> reach(successors_.size());
    for (std::size_t count = pipe.all_ended.size(); count > 0; --count) {
      for (std::vector<int> stack{pipe.all_ended[count - 1]}; !stack.empty();) {
        const int node = stack.back();
        stack.pop_back();
        if (reach[node] != 0) continue;
        reach[node] = count;
        stack.insert(stack.end(), successors_[node].begin(), successors_[node].end());
      }
    }
    return reach;
  }

 private:
  int add(const std::vector<int>& predecessors) {
    const int node = static_cast<int>(successors_.size());
    successors_.emplace_back();
    for (const int predecessor : predecessors) successors_[predecessor].push_back(node);
    return node;
  }

  void add_core(const sim::Recording::Stream& stream) {
    int issuer = add({});
    std::vector<int> next(isa::kPipeCount, issuer);
    std::vector<int> ended(isa::kPipeCount, issuer);
    for (const sim::Record& record : stream.records) {
      int& start = next[index_of(record.action->pipe)];
      int& all_ended = ended[index_of(record.action->pipe)];
      start = add({start, issuer});
      if (record.action->kind == Kind::Run) {
        all_ended = add({all_ended, start});
        pipes[{stream.core.index, record.action->pipe}].starts.push_back(start);
        pipes[{stream.core.index, record.action->pipe}].all_ended.push_back(all_ended);
      } else if (record.action->kind == Kind::Signal) {
        successors_[add({start, all_ended})].push_back(signals_[record.link]);
      } else if (record.action->kind == Kind::Barrier) {
        start = add({start, all_ended});
      } else if (record.action->kind == Kind::Wait) {
        start = add({start, signals_[record.link]});
        if (record.action->pipe == Pipe::S) issuer = start;
      } else {
        issuer = add({add(next), add(ended)});
      }
    }
  }

  std::vector<std::vector<int>> successors_;
  std::vector<int> signals_;
};

}  // namespace

std::vector<Need> needs_of(const std::vector<sim::EventPtr>& events, isa::Arch arch) {
  // All touches of one pipe with the same bytes and role. What follows the latest follows them all.
  struct Class {
    const sim::Touch* touch;
    sim::EventPtr latest;
    std::vector<const Class*> rivals;
  };
  std::map<sim::MemoryId, std::map<std::array<int64_t, 7>, Class>> classes;
  std::vector<Need> needs;
  for (const sim::EventPtr& event : events) {
    std::vector<Class*> own;
    for (const sim::Touch& touch : event->touches) {
      const auto& [begin, run, count, stride] = touch.bytes;
      auto& in_memory = classes[touch.memory];
      const auto [entry, is_new] = in_memory.try_emplace(
          {begin, run, count, stride, static_cast<int>(touch.role), event->core->index, static_cast<int>(event->pipe)},
          Class{&touch});
      Class& mine = *own.emplace_back(&entry->second);
      for (auto other = in_memory.begin(); is_new && other != in_memory.end(); ++other) {
        const sim::Touch& theirs = *other->second.touch;
        if (touch.role == theirs.role && (touch.role == Role::Read || touch.role == Role::Atomic)) continue;
        if (!share_a_byte(touch.bytes, theirs.bytes)) continue;
        mine.rivals.push_back(&other->second);
        if (&other->second != &mine) other->second.rivals.push_back(&mine);
      }
      for (const Class* rival : mine.rivals) {
        if (rival->latest)
          needs.push_back({rival->latest, event, excuse_of(*rival->latest, *rival->touch, *event, touch, arch)});
      }
    }
    for (Class* mine : own) mine->latest = event;
  }
  return needs;
}

std::vector<bool> needs_met(const std::vector<Need>& needs, const sim::Recording& recording) {
  const Graph graph(recording);
  std::map<std::pair<int, Pipe>, std::vector<std::size_t>> reach;
  for (const auto& [pipe, nodes] : graph.pipes) reach[pipe] = graph.reach_of(nodes);
  std::vector<bool> met;
  met.reserve(needs.size());
  for (const auto& [first, second, excuse] : needs) {
    const int start = graph.pipes.at({second->mark.core, second->pipe}).starts.at(second->mark.count - 1);
    met.push_back(reach.at({first->mark.core, first->pipe})[start] >= first->mark.count);
  }
  return met;
}

}  // namespace ptosim::mutation
