#include "tests/corpus/mutation/ordering.hpp"

#include <algorithm>
#include <bitset>
#include <map>
#include <regex>
#include <set>

namespace ptosim::mutation {
namespace {

using isa::Pipe;
using isa::Role;
using Kind = sim::Action::Kind;

bool share_a_byte(const isa::StridedRange& a, const isa::StridedRange& b) {
  if (a.end() <= b.begin || b.end() <= a.begin) return false;
  for (int64_t i = 0, j = 0; i < a.count && j < b.count;) {
    const int64_t a_begin = a.begin + i * a.stride;
    const int64_t b_begin = b.begin + j * b.stride;
    if (a_begin < b_begin + b.run && b_begin < a_begin + a.run) return true;
    ++(a_begin < b_begin ? i : j);
  }
  return false;
}

bool is_long(const isa::StridedRange& bytes) { return bytes.count == 1 && bytes.run > 15 * isa::kRepeatBytes; }
bool reads(const sim::ByteAccess& touch) { return touch.role == Role::Read || touch.role == Role::Update; }
bool gives_result(const sim::ByteAccess& touch) { return touch.role == Role::Write || touch.role == Role::Update; }

bool passes_on(const sim::Event& first, const sim::Event& second) {
  return std::ranges::any_of(first.touches, [&](const sim::ByteAccess& a) {
    return gives_result(a) && std::ranges::any_of(second.touches, [&](const sim::ByteAccess& b) {
             return reads(b) && share_a_byte(a.bytes, b.bytes);
           });
  });
}

/// The rules that let two accesses go without an order. They are looser than the checker's in the details of shapes.
class OrderingRules {
 public:
  OrderingRules(const std::vector<std::string>& lines, isa::Arch arch) : arch_(arch) { trace_reads(lines); }

  /// Call it for each event, before asking about it.
  void take(const sim::Event& event) {
    Core& core = cores_[event.core->index];
    const int line = event.origin.location().line;
    for (const int read : reads_behind_[line]) core.reads_over = std::max(core.reads_over, core.latest_at_line[read]);
    if (event.pipe == Pipe::S) core.latest_at_line[line] = event.epoch.count;
    // An op uses what its own steps have read.
    if (event.pipe == Pipe::S && event.facet == sim::Facet::Stage) core.reads_over = event.epoch.count;
    if (event.pipe != Pipe::V) return;
    core.followed.reset();
    for (const sim::ByteAccess& touch : event.touches) {
      const auto writer = core.writers.find({touch.bytes.begin, touch.bytes.run});
      if (!reads(touch) || !is_long(touch.bytes) || writer == core.writers.end()) continue;
      core.followed |= (writer->second.second | Recent(1)) << (event.epoch.count - writer->second.first);
    }
    for (const sim::ByteAccess& touch : event.touches) {
      if (gives_result(touch) && is_long(touch.bytes))
        core.writers[{touch.bytes.begin, touch.bytes.run}] = {event.epoch.count, core.followed};
    }
  }

  std::string of(const sim::Event& first, const sim::ByteAccess& a, const sim::Event& second,
                 const sim::ByteAccess& b) const {
    if (first.core != second.core) return "";
    const Core& core = cores_.at(second.core->index);
    if (first.pipe != second.pipe)
      return first.pipe == Pipe::S && !writes(a.role) && first.epoch.count <= core.reads_over ? "value was used" : "";
    if (first.pipe == Pipe::S || (first.pipe == Pipe::V && arch_ == isa::Arch::A5)) return "pipe runs in order";
    if (a.role == Role::Hidden && b.role == Role::Hidden) return "library scratch";
    if (first.pipe == Pipe::M) return a.bytes == b.bytes ? "matmul chain" : "";
    if (first.pipe != Pipe::V) return "";
    const bool is_distant =
        second.library_step.repeats_before - first.library_step.repeats_before >= 16 && passes_on(first, second);
    if (leaves_garbage(a.role) || leaves_garbage(b.role)) return is_distant ? "distant vector ops" : "";
    const auto has = [&](const sim::Event& event, bool (*role)(const sim::ByteAccess&)) {
      return std::ranges::any_of(event.touches,
                                 [&](const sim::ByteAccess& touch) { return touch.bytes == a.bytes && role(touch); });
    };
    const bool is_link = a.bytes == b.bytes && is_long(a.bytes) && has(first, gives_result) && has(second, reads);
    const uint32_t distance = second.epoch.count - first.epoch.count;
    const bool stays_behind =
        distance < core.followed.size() && core.followed[distance] && writes(b.role) && b.bytes.begin <= a.bytes.begin;
    return is_link || stays_behind ? "long vector chain" : is_distant ? "distant vector ops" : "";
  }

 private:
  /// Bit n stands for the vector op that came n before.
  using Recent = std::bitset<256>;
  struct Core {
    std::map<int, uint32_t> latest_at_line;  // Of the scalar unit's ops.
    uint32_t reads_over = 0;
    std::map<std::pair<int64_t, int64_t>, std::pair<uint32_t, Recent>> writers;  // Of long tiles, and what they follow.
    Recent followed;                                                             // By the latest vector op.
  };

  /// Follows the names in the text. What steers a loop or a branch, or leaves one, counts for every later line.
  void trace_reads(const std::vector<std::string>& lines) {
    static const std::regex kName(R"(%[\w.$-]+)");
    std::map<std::string, std::set<int>> behind_name;
    std::set<int> steering;
    for (int number = 1; number <= std::ssize(lines); ++number) {
      const std::string& line = lines[number - 1];
      const bool is_read =
          line.find("pto.tgetval") != std::string::npos || line.find("pto.load_scalar") != std::string::npos;
      if (!is_read && behind_name.empty()) continue;
      std::set<int>& behind = reads_behind_[number] = steering;
      std::string result;
      for (std::sregex_iterator name(line.begin(), line.end(), kName), end; name != end; ++name) {
        if (result.empty() && name->position() == static_cast<int64_t>(line.find_first_not_of(' '))) {
          result = name->str();
        } else if (const auto known = behind_name.find(name->str()); known != behind_name.end()) {
          behind.insert(known->second.begin(), known->second.end());
        }
      }
      if (line.find("scf.") != std::string::npos) steering = behind;
      if (!result.empty()) behind_name[result] = is_read ? std::set{number} : behind;
    }
  }

  isa::Arch arch_;
  std::map<int, std::set<int>> reads_behind_;  // By line, the lines of the scalar reads that its operands come from.
  std::map<int, Core> cores_;
};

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

std::vector<Need> needs_of(const std::vector<sim::EventPtr>& events, const std::vector<std::string>& lines,
                           isa::Arch arch) {
  // All accesses of one pipe with the same bytes and role. What follows the latest follows them all.
  struct Class {
    const sim::ByteAccess* touch;
    sim::EventPtr latest;
    std::vector<const Class*> rivals;
  };
  std::map<sim::MemoryId, std::map<std::array<int64_t, 7>, Class>> classes;
  std::vector<Need> needs;
  OrderingRules rules(lines, arch);
  for (const sim::EventPtr& event : events) {
    if (event->facet == sim::Facet::Effect) continue;
    rules.take(*event);
    std::vector<Class*> own;
    for (const sim::ByteAccess& touch : event->touches) {
      const auto& [begin, run, count, stride] = touch.bytes;
      auto& in_memory = classes[touch.memory];
      const auto [entry, is_new] = in_memory.try_emplace(
          {begin, run, count, stride, static_cast<int>(touch.role), event->core->index, static_cast<int>(event->pipe)},
          Class{&touch});
      Class& mine = *own.emplace_back(&entry->second);
      for (auto other = in_memory.begin(); is_new && other != in_memory.end(); ++other) {
        const sim::ByteAccess& theirs = *other->second.touch;
        if (touch.role == theirs.role && (touch.role == Role::Read || touch.role == Role::Atomic)) continue;
        if (!share_a_byte(touch.bytes, theirs.bytes)) continue;
        mine.rivals.push_back(&other->second);
        if (&other->second != &mine) other->second.rivals.push_back(&mine);
      }
      for (const Class* rival : mine.rivals) {
        if (rival->latest)
          needs.push_back({rival->latest, event, rules.of(*rival->latest, *rival->touch, *event, touch)});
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
  for (const auto& [first, second, rule] : needs) {
    const int start = graph.pipes.at({second->epoch.core, second->pipe}).starts.at(second->epoch.count - 1);
    met.push_back(reach.at({first->epoch.core, first->pipe})[start] >= first->epoch.count);
  }
  return met;
}

}  // namespace ptosim::mutation
