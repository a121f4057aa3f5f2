#include "tests/corpus/mutation/mutants.hpp"

#include <fmt/format.h>

#include <functional>
#include <set>

namespace ptosim::mutation {
namespace {

using Edit = std::function<std::string(const std::string&)>;

bool has(const std::string& line, std::string_view part) { return line.find(part) != std::string::npos; }

std::string deleted(const std::string& /*line*/) { return ""; }

/// Of an event or of a buffer.
std::string with_next_id(std::string line) {
  const std::size_t at =
      has(line, "EVENT_ID") ? line.find("EVENT_ID") + 8 : line.find_first_of("0123456789", line.find(','));
  line[at] = static_cast<char>('0' + (line[at] - '0' + 1) % 8);
  return line;
}

/// Takes a pipe that the core has and that the line does not name yet, so that the change is no wrong-core at sight.
Edit with_other_pipe(bool last, isa::CoreKind core, std::size_t choice) {
  return [=](std::string line) {
    std::vector<std::string> others;
    for (const std::string_view name : pipes_of(core).names()) {
      const bool is_illegal = name == "S" && has(line, "barrier");
      if (!is_illegal && !has(line, fmt::format("PIPE_{}>", name))) others.emplace_back(name);
    }
    const std::size_t at = (last ? line.rfind("PIPE_") : line.find("PIPE_")) + 5;
    return line.replace(at, line.find('>', at) - at, others[choice % others.size()]);
  };
}

/// The lines of the sets and waits that are joined by signals, with a loop's priming and its last wait.
std::set<std::set<int>> pairs_in(const sim::Recording& recording) {
  std::map<uint64_t, std::set<int>> by_signal;
  for (const sim::Recording::Stream& stream : recording.streams) {
    for (const sim::Record& record : stream.records) {
      if (!record.action->implicit && record.action->site->op.ends_with("_flag"))
        by_signal[record.link].insert(record.action->site->location.line);
    }
  }
  std::map<int, std::set<int>> group_of;
  for (const auto& entry : by_signal) {
    std::set<int> group = entry.second;
    for (const int line : entry.second) group.insert(group_of[line].begin(), group_of[line].end());
    for (const int line : group) group_of[line] = group;
  }
  std::set<std::set<int>> pairs;
  for (const auto& entry : group_of) pairs.insert(entry.second);
  return pairs;
}

}  // namespace

std::string Mutant::applied_to(const std::vector<std::string>& original) const {
  std::string text;
  for (int number = 1; number <= std::ssize(original); ++number) {
    const auto changed = lines.find(number);
    text.append(changed != lines.end() ? changed->second : original[number - 1]).push_back('\n');
  }
  return text;
}

std::vector<Mutant> mutants_of(const std::vector<std::string>& lines, const sim::Recording& recording) {
  std::map<int, isa::CoreKind> core_of;
  for (const sim::Recording::Stream& stream : recording.streams) {
    for (const sim::Record& record : stream.records) core_of[record.action->site->location.line] = stream.core.kind;
  }
  std::vector<Mutant> mutants;
  const auto add = [&](std::string kind, const std::set<int>& numbers, const Edit& edit) {
    Mutant& mutant = mutants.emplace_back(Mutant{std::move(kind)});
    for (const int number : numbers) mutant.lines[number] = edit(lines[number - 1]);
  };
  const auto other_pipe = [&](int number, bool last) {
    const auto core = core_of.find(number);
    return with_other_pipe(last, core != core_of.end() ? core->second : recording.streams.front().core.kind, number);
  };
  for (int number = 1; number <= std::ssize(lines); ++number) {
    const std::string& line = lines[number - 1];
    if (has(line, "pto.set_flag[") || has(line, "pto.wait_flag[")) {
      add(has(line, "set_flag") ? "delete a set" : "delete a wait", {number}, deleted);
      add("change the id of a set or a wait", {number}, with_next_id);
      add("change a pipe of a set or a wait", {number}, other_pipe(number, number % 2 == 0));
    } else if (has(line, "pto.barrier ")) {
      add("delete a barrier", {number}, deleted);
      add("change the pipe of a barrier", {number}, other_pipe(number, false));
    } else if (has(line, "pto.get_buf") || has(line, "pto.rls_buf")) {
      add("delete a get or a release", {number}, deleted);
      add("change the id of a get or a release", {number}, with_next_id);
    }
  }
  for (const std::set<int>& pair : pairs_in(recording)) {
    add("delete a pair", pair, deleted);
    add("change the id of a pair", pair, with_next_id);
    add("change the source of a pair", pair, other_pipe(*pair.begin(), false));
    add("change the target of a pair", pair, other_pipe(*pair.begin(), true));
  }
  return mutants;
}

}  // namespace ptosim::mutation
