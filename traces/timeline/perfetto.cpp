#include "traces/timeline/perfetto.hpp"

#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "traces/timeline/actions.hpp"
#include "traces/timeline/bandwidth.hpp"

namespace ptosim::traces {
namespace {

using models::Cycles;
using Kind = sim::Action::Kind;

/// The process id and thread id of a pipe's track. Perfetto gives the id 0 a special meaning, so both count from 1.
struct Track {
  Track(int core, isa::Pipe pipe) : pid(core + 1), tid(static_cast<int>(pipe) + 1) {}

  int pid;
  int tid;
};

/// The parts of an event that depend only on its action, as JSON text. They are made once, as a run repeats few actions
/// many times.
struct Quoted {
  explicit Quoted(const sim::Action& action) : name(to_text(action.name())) {
    Json place{{"source", action.site->location.to_string()}};
    if (action.site->generator) place["generated_from"] = action.site->generator->to_string();
    where = members_of(place);
    place.update(work_json(action));
    all = members_of(place);
    label = to_text(fmt::format("{} at {}", action.name(), action.site->location.to_string()));
  }

  static std::string members_of(const Json& object) {
    const std::string text = to_text(object);
    return text.substr(1, text.size() - 2);
  }

  std::string name;
  std::string where;
  std::string all;
  std::string label;
};

/// Replays the timing model, and writes each of its events to the trace.
class TraceWriter final : public models::Listener {
 public:
  TraceWriter(std::ostream& out, const models::Replay& replay, const models::Timeline& timeline)
      : out_(out), replay_(replay), timeline_(timeline), bandwidth_(timeline, replay.chip) {
    for (const sim::Action& action : replay.recording.actions()) quoted_.emplace_back(action);
  }

  void write() {
    const models::Chip& chip = replay_.chip;
    out_ << R"({"displayTimeUnit":"ns","otherData":)"
         << to_text({{"chip", chip.name}, {"clock_mhz", chip.clock_mhz}, {"cycles", timeline_.cycles}})
         << R"(,"traceEvents":[)";
    for (const models::Timeline::Core& core : timeline_.cores) name_tracks(core.info);
    simulate(replay_, models::Detail::None, this);
    for (int rank = 0; rank < bandwidth_.ranks(); ++rank) write_counters(rank);
    out_ << "\n]}\n";
  }

  void on_slice(const models::Slice& slice) override {
    const Kind kind = slice.action->kind;
    const Track track(slice.core, slice.action->pipe);
    const Quoted& quoted = quoted_[slice.action->number];
    const std::string memory =
        slice.hbm_bytes > 0 || slice.memory_wait > 0
            ? fmt::format(R"(,"hbm_bytes":{},"memory_wait_cycles":{})", slice.hbm_bytes, slice.memory_wait)
            : "";
    emit(track, R"("ph":"X","name":{},"cat":"{}","ts":{},"dur":{},"args":{{{},"start_cycle":{},"end_cycle":{}{}}})",
         quoted.name, kind == Kind::Run ? "op" : "sync", microseconds(slice.begin),
         microseconds(slice.begin, slice.end), quoted.all, slice.started, slice.end, memory);
    if (kind != Kind::Wait) return;
    ++arrows_;
    emit({slice.set.core, slice.set.pipe}, R"("ph":"s","name":"signal","cat":"flow","id":{},"ts":{})", arrows_,
         microseconds(slice.set.begin));
    emit(track, R"("ph":"f","bp":"e","name":"signal","cat":"flow","id":{},"ts":{})", arrows_,
         microseconds(slice.begin));
  }

  void on_stall(const models::Stall& stall) override {
    if (microseconds(stall.begin, stall.end) == 0) return;
    const Quoted& wait = quoted_[stall.wait->number];
    const std::string awaited =
        stall.awaited.action == nullptr
            ? ""
            : fmt::format(R"(,"waited_for":{},"on_core":"{}")", quoted_[stall.awaited.action->number].label,
                          timeline_.cores[stall.awaited.core].info.name);
    emit({stall.core, stall.pipe},
         R"("ph":"X","name":"stall","cat":"stall","ts":{},"dur":{},"args":{{{},"wait":{},"cycles":{}{}}})",
         microseconds(stall.begin), microseconds(stall.begin, stall.end), wait.where, wait.name,
         stall.end - stall.begin, awaited);
  }

  void on_hang(const models::Stall& stall) override {
    const Quoted& wait = quoted_[stall.wait->number];
    emit({stall.core, stall.pipe},
         R"("ph":"i","s":"t","name":"waits for ever","cat":"stall","ts":{},"args":{{{},"wait":{}}})",
         microseconds(stall.begin), wait.where, wait.name);
  }

  void on_traffic(const models::Traffic& traffic) override { bandwidth_.add(traffic); }

 private:
  template <typename... Args>
  void emit(Track track, fmt::format_string<Args...> members, Args&&... args) {
    line_.clear();
    fmt::format_to(std::back_inserter(line_), R"({}{{"pid":{},"tid":{},)", std::exchange(first_, false) ? "\n" : ",\n",
                   track.pid, track.tid);
    fmt::format_to(std::back_inserter(line_), members, std::forward<Args>(args)...);
    line_.push_back('}');
    out_.write(line_.data(), std::ssize(line_));
  }

  /// Returns a time in whole nanoseconds, which is what Perfetto keeps. Rounding the ends of slices, and not their
  /// lengths, keeps neighbours from overlapping.
  double nanoseconds(Cycles cycle) const {
    return std::round(static_cast<double>(cycle) * 1e3 / replay_.chip.clock_mhz);
  }
  double microseconds(Cycles cycle) const { return nanoseconds(cycle) / 1e3; }
  double microseconds(Cycles begin, Cycles end) const { return (nanoseconds(end) - nanoseconds(begin)) / 1e3; }

  /// Names a process, and returns the track of the process itself.
  Track name_process(int index, std::string_view name) {
    Track track(index, isa::Pipe::S);
    track.tid = 0;
    emit(track, R"("ph":"M","name":"process_name","args":{{"name":"{}"}})", name);
    return track;
  }

  void name_tracks(const sim::CoreInfo& core) {
    name_process(core.index, core.name);
    for (const isa::Pipe pipe : pipes_of(core.kind).members())
      emit({core.index, pipe}, R"("ph":"M","name":"thread_name","args":{{"name":"{}"}})", name_of(pipe));
  }

  void write_counters(int rank) {
    const Track track = name_process(static_cast<int>(timeline_.cores.size()) + rank,
                                     bandwidth_.ranks() > 1 ? fmt::format("rank{}_memory", rank) : "memory");
    for (const bool of_hbm : {false, true}) {
      const std::vector<double>& steps = bandwidth_.gb_per_s(rank, of_hbm);
      for (int64_t i = 0; i <= std::ssize(steps); ++i) {
        emit(track, R"("ph":"C","name":"{}","ts":{},"args":{{"GB/s":{:.1f}}})", of_hbm ? "HBM" : "L2",
             microseconds(i * bandwidth_.step()), i < std::ssize(steps) ? steps[i] : 0.0);
      }
    }
  }

  std::ostream& out_;
  const models::Replay& replay_;
  const models::Timeline& timeline_;
  Bandwidth bandwidth_;
  std::vector<Quoted> quoted_;
  fmt::memory_buffer line_;
  bool first_ = true;
  int64_t arrows_ = 0;
};

}  // namespace

void write_perfetto(std::ostream& out, const Report& report) {
  TraceWriter(out, *report.replay, report.timeline.value()).write();
}

}  // namespace ptosim::traces
