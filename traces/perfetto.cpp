#include "traces/perfetto.hpp"

#include <cmath>
#include <unordered_map>
#include <utility>

#include "traces/json.hpp"

namespace ptosim::traces {
namespace {

using models::Cycles;
using models::Slice;
using models::Timeline;
using Kind = sim::Record::Kind;

/// Perfetto gives the ids 0 a meaning of their own, so both count from 1.
struct TrackId {
  int pid;
  int tid;
};

std::string name_of(const sim::Record& record) {
  if (!record.implicit) return record.site->op;
  if (record.kind == Kind::Barrier) return "barrier (implied)";
  return record.kind == Kind::Signal ? "set (implied)" : "wait (implied)";
}

std::string_view unit_of(isa::CostClass cost) {
  if (cost == isa::CostClass::Move) return "bytes";
  return cost == isa::CostClass::Matmul ? "multiply_adds" : "repeats";
}

class TraceWriter {
 public:
  TraceWriter(std::ostream& out, const Timeline& timeline) : out_(out), timeline_(timeline) {}

  void write() {
    out_ << R"({"displayTimeUnit":"ns","otherData":)"
         << to_text({{"chip", timeline_.chip}, {"clock_mhz", timeline_.clock_mhz}, {"cycles", timeline_.cycles}})
         << R"(,"traceEvents":[)";
    for (const Timeline::Core& core : timeline_.cores) name_tracks(core);
    for_each_slice(&TraceWriter::write_slice);
    for_each_slice(&TraceWriter::write_arrow);
    out_ << "\n]}\n";
  }

 private:
  void for_each_slice(void (TraceWriter::*visit)(TrackId, const Slice&)) {
    for (const Timeline::Core& core : timeline_.cores) {
      for (int pipe = 0; pipe < std::ssize(core.tracks); ++pipe) {
        for (const Slice& slice : core.tracks[pipe].slices) (this->*visit)({core.info.index + 1, pipe + 1}, slice);
      }
    }
  }

  void emit(TrackId track, Json event) {
    event["pid"] = track.pid;
    event["tid"] = track.tid;
    out_ << (std::exchange(first_, false) ? "\n" : ",\n") << to_text(event);
  }

  /// Perfetto keeps whole nanoseconds. Rounding the ends, and not the lengths, keeps neighbours from overlapping.
  double nanoseconds(Cycles cycle) const { return std::round(static_cast<double>(cycle) * 1e3 / timeline_.clock_mhz); }

  void name_tracks(const Timeline::Core& core) {
    const int pid = core.info.index + 1;
    emit({pid, 0}, {{"ph", "M"}, {"name", "process_name"}, {"args", {{"name", core.info.name}}}});
    for (const isa::Pipe pipe : pipes_of(core.info.kind).members()) {
      emit({pid, static_cast<int>(pipe) + 1},
           {{"ph", "M"}, {"name", "thread_name"}, {"args", {{"name", isa::name_of(pipe)}}}});
    }
  }

  void emit_span(TrackId track, const std::string& name, const char* category, Cycles begin, Cycles end, Json args) {
    emit(track, {{"ph", "X"},
                 {"name", name},
                 {"cat", category},
                 {"ts", nanoseconds(begin) / 1e3},
                 {"dur", (nanoseconds(end) - nanoseconds(begin)) / 1e3},
                 {"args", std::move(args)}});
  }

  void write_slice(TrackId track, const Slice& slice) {
    const sim::Record& record = slice.record;
    const std::string name = name_of(record);
    Json args{{"source", record.site->location.to_string()}};
    if (record.site->generator) args["generated_from"] = record.site->generator->to_string();
    if (nanoseconds(slice.stalled_from) < nanoseconds(slice.begin)) {
      Json stall_args = args;
      stall_args["cycles"] = slice.begin - slice.stalled_from;
      emit_span(track, "stall", "stall", slice.stalled_from, slice.begin, std::move(stall_args));
    }
    args["start_cycle"] = slice.started;
    args["end_cycle"] = slice.end;
    if (record.kind == Kind::Run) args[std::string(unit_of(record.work.cost))] = record.work.amount;
    emit_span(track, name, record.kind == Kind::Run ? "op" : "sync", slice.begin, slice.end, std::move(args));
    if (record.kind == Kind::Signal) sets_.try_emplace(record.link, track, slice.begin);
  }

  void write_arrow(TrackId track, const Slice& slice) {
    if (slice.record.kind != Kind::Wait) return;
    const auto [set_track, set_at] = sets_.at(slice.record.link);
    const auto arrow_end = [this](const char* phase, Cycles at) -> Json {
      return {{"ph", phase}, {"name", "signal"}, {"cat", "flow"}, {"id", arrows_}, {"ts", nanoseconds(at) / 1e3}};
    };
    ++arrows_;
    emit(set_track, arrow_end("s", set_at));
    Json head = arrow_end("f", slice.begin);
    head["bp"] = "e";
    emit(track, std::move(head));
  }

  std::ostream& out_;
  const Timeline& timeline_;
  bool first_ = true;
  int64_t arrows_ = 0;
  std::unordered_map<uint64_t, std::pair<TrackId, Cycles>> sets_;
};

}  // namespace

void write_perfetto(std::ostream& out, const Timeline& timeline) { TraceWriter(out, timeline).write(); }

}  // namespace ptosim::traces
