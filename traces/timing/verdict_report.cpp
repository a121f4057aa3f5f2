#include "traces/timing/verdict_report.hpp"

#include <fmt/ostream.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "models/verdict.hpp"

namespace ptosim::traces {
namespace {

using models::Cycles;
using models::Timeline;
using models::Verdict;

// Past this many cores, the utilisation of each kind of core is shown as a mean.
constexpr std::size_t kMaxCoresListed = 6;
constexpr std::size_t kMaxLinesListed = 4;
constexpr std::size_t kMaxStallsListed = 3;
constexpr double kLeastPercentListed = 1;

double percent(Cycles part, Cycles whole) {
  return 100 * static_cast<double>(part) / static_cast<double>(std::max<Cycles>(whole, 1));
}

int64_t cores_of(const Timeline& timeline, isa::CoreKind kind) {
  return std::ranges::count(timeline.cores, kind, [](const Timeline::Core& core) { return core.info.kind; });
}

void write_utilisation(std::ostream& out, const Timeline& timeline) {
  std::vector<std::vector<const Timeline::Core*>> rows;
  for (const Timeline::Core& core : timeline.cores) {
    const auto same_kind = [&](const auto& row) { return row.front()->info.kind == core.info.kind; };
    auto row = timeline.cores.size() > kMaxCoresListed ? std::ranges::find_if(rows, same_kind) : rows.end();
    if (row == rows.end()) row = rows.emplace(row);
    row->push_back(&core);
  }
  for (const auto& row : rows) {
    const sim::CoreInfo& first = row.front()->info;
    fmt::print(out, "  {} busy:",
               row.size() == 1 ? first.name : fmt::format("{} {} cores, mean", row.size(), name_of(first.kind)));
    for (const isa::Pipe pipe : pipes_of(first.kind).members()) {
      Cycles busy = 0;
      for (const auto* core : row) busy += core->tracks[index_of(pipe)].busy;
      fmt::print(out, "  {} {:.1f}%", name_of(pipe), percent(busy, timeline.cycles) / static_cast<double>(row.size()));
    }
    out << '\n';
  }
}

std::string text_of(const Verdict::Rate& rate) {
  const bool in_tera = rate.counts_flops && rate.peak_per_second >= 1e13;
  const auto figure = [&](double per_second) {
    const double scaled = per_second / (in_tera ? 1e12 : 1e9);
    return fmt::format("{:.{}f}", scaled, scaled < 100 ? 1 : 0);
  };
  return fmt::format("{} {} of {} {}{}/s ({:.0f}%)", rate.name, figure(rate.per_second), figure(rate.peak_per_second),
                     in_tera ? 'T' : 'G', rate.counts_flops ? "FLOP" : "B",
                     100 * rate.per_second / rate.peak_per_second);
}

void write_critical_path(std::ostream& out, const Verdict& verdict, Cycles cycles) {
  out << "  critical path:";
  for (const Verdict::Part& part : verdict.parts)
    fmt::print(out, "  {} {:.1f}%", part.name, percent(part.cycles, cycles));
  out << '\n';
  for (std::size_t i = 0; i < std::min(verdict.lines.size(), kMaxLinesListed); ++i) {
    const auto& [action, own] = verdict.lines[i];
    if (i > 0 && percent(own, cycles) < kLeastPercentListed) break;
    fmt::print(out, "    {}: {:.1f}% {} on {}\n", action->site->location.to_string(), percent(own, cycles),
               action->name(), name_of(action->pipe));
  }
}

std::string reason_of(const Verdict::Stalls& stalls) {
  const sim::Action& wait = *stalls.wait;
  const bool waits = wait.kind == sim::Action::Kind::Wait || wait.kind == sim::Action::Kind::Drain;
  const bool is_queued = !waits || (wait.pipe != stalls.pipe && wait.pipe != isa::Pipe::S);
  std::string reason = fmt::format("{} {}", wait.name(), is_queued ? "finds its queue full, and waits" : "waits");
  if (stalls.awaited == nullptr) return reason + " for a set that follows no op";
  const sim::Location& at = stalls.awaited->site->location;
  return fmt::format("{} for {} on {} at {}", reason, stalls.awaited->name(), name_of(stalls.awaited->pipe),
                     at.file == wait.site->location.file ? fmt::format("line {}", at.line) : at.to_string());
}

/// Writes the stalls of the verdict's pipe only, since the other pipes are bound to stand idle.
void write_stalls(std::ostream& out, const Verdict& verdict, const Timeline& timeline) {
  const isa::CoreKind kind = timeline.cores[verdict.core].info.kind;
  std::size_t listed = 0;
  for (const Verdict::Stalls& stalls : verdict.stalls) {
    const double share = percent(stalls.cycles, timeline.cycles) / static_cast<double>(cores_of(timeline, kind));
    if (stalls.kind != kind || stalls.pipe != verdict.pipe || share < kLeastPercentListed) continue;
    if (listed == 0) fmt::print(out, "  {} stalls:\n", name_of(verdict.pipe));
    fmt::print(out, "    {}: {:.1f}% {}\n", stalls.wait->site->location.to_string(), share, reason_of(stalls));
    if (++listed == kMaxStallsListed) break;
  }
}

std::string bound_of(const Verdict& verdict, const Timeline& timeline, const models::Chip& chip) {
  const double share = percent(verdict.busiest_cycles, timeline.cycles);
  if (verdict.bound == Verdict::Bound::Memory)
    return fmt::format("bound by memory: {} is busy {:.0f}% of the time", verdict.busiest, share);
  std::string text =
      verdict.bound == Verdict::Bound::Pipe
          ? fmt::format("bound by the {} pipe, which is busy {:.0f}% of the time", verdict.busiest, share)
          : fmt::format("bound by sync: the pipes take turns, and {} alone would need {} cycles", verdict.busiest,
                        verdict.busiest_cycles);
  const isa::CoreKind kind = timeline.cores[verdict.core].info.kind;
  const int64_t used = cores_of(timeline, kind) / std::ssize(timeline.memories);
  const int there = chip.hardware().cores_of(kind);
  if (used < there) text += fmt::format(", on {} of {} {} cores", used, there, name_of(kind));
  return text;
}

Json place_json(const sim::Action& action, const Sources& sources) {
  return {{"op", action.name()},
          {"pipe", name_of(action.pipe)},
          {"location", json_of(action.site->location)},
          {"text", sources.line_at(action.site->location)}};
}

}  // namespace

void write_verdict(std::ostream& out, const Report& report) {
  const Timeline& timeline = report.timeline.value();
  const models::Chip& chip = report.replay->chip;
  const Verdict verdict = judge(timeline, chip);
  fmt::print(out, "  {} cycles, {:.3f} us on {} at {:g} MHz{}\n", timeline.cycles, report.time_us(), chip.name,
             chip.clock_mhz, report.auto_sync ? " (an optimistic estimate)" : "");
  if (chip.launch_us > 0) fmt::print(out, "  launching it adds about {:.1f} us\n", chip.launch_us);
  write_utilisation(out, timeline);
  if (timeline.cycles == 0) return;
  std::vector<std::string> rates;
  std::ranges::transform(verdict.rates, std::back_inserter(rates), text_of);
  fmt::print(out, "  achieved: {}\n", fmt::join(rates, ", "));
  write_critical_path(out, verdict, timeline.cycles);
  write_stalls(out, verdict, timeline);
  fmt::print(out, "  {}\n", bound_of(verdict, timeline, chip));
}

Json verdict_json(const Report& report) {
  const Timeline& timeline = report.timeline.value();
  const models::Chip& chip = report.replay->chip;
  const Verdict verdict = judge(timeline, chip);
  Json result{{"chip", chip.name},
              {"timing_model", models::kModelVersion},
              {"l2", report.replay->is_warm ? "warm" : "cold"},
              {"cycles", timeline.cycles},
              {"time_us", report.time_us()},
              {"launch_us", chip.launch_us},
              {"pipes", Json::array()},
              {"bound",
               {{"kind", isa::name_of(verdict.bound)},
                {"busiest", verdict.busiest},
                {"busy", verdict.busiest_cycles},
                {"message", bound_of(verdict, timeline, chip)}}},
              {"rates", Json::array()},
              {"critical_path", {{"parts", Json::array()}, {"lines", Json::array()}}},
              {"stalls", Json::array()}};
  for (const Timeline::Core& core : timeline.cores) {
    for (const isa::Pipe pipe : pipes_of(core.info.kind).members()) {
      const Timeline::Track& track = core.tracks[index_of(pipe)];
      result["pipes"].push_back({{"core", core.info.name},
                                 {"pipe", name_of(pipe)},
                                 {"busy", track.busy},
                                 {"memory_wait", track.memory_wait}});
    }
  }
  for (const Verdict::Rate& rate : verdict.rates) {
    result["rates"].push_back({{"name", rate.name},
                               {"unit", rate.counts_flops ? "flop" : "byte"},
                               {"amount", rate.amount},
                               {"per_second", rate.per_second},
                               {"peak_per_second", rate.peak_per_second}});
  }
  for (const Verdict::Part& part : verdict.parts)
    result["critical_path"]["parts"].push_back({{"name", part.name}, {"cycles", part.cycles}});
  for (const Verdict::Line& line : verdict.lines)
    result["critical_path"]["lines"].emplace_back(place_json(*line.action, report.sources))["cycles"] = line.cycles;
  for (const Verdict::Stalls& stalls : verdict.stalls) {
    result["stalls"].push_back(
        {{"core_kind", name_of(stalls.kind)},
         {"pipe", name_of(stalls.pipe)},
         {"wait", place_json(*stalls.wait, report.sources)},
         {"waited_for", stalls.awaited != nullptr ? place_json(*stalls.awaited, report.sources) : Json()},
         {"cycles", stalls.cycles},
         {"count", stalls.count}});
  }
  return result;
}

}  // namespace ptosim::traces
