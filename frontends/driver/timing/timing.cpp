#include "frontends/driver/timing/timing.hpp"

#include "traces/timeline/html_report.hpp"
#include "traces/timeline/perfetto.hpp"
#include "traces/timeline/vcd.hpp"

namespace ptosim::driver {

void time_run(models::Replay replay, traces::Report& report) {
  report.replay = std::make_shared<const models::Replay>(std::move(replay));
  report.timeline = simulate(*report.replay, models::Detail::Totals);
}

void read_sources(traces::Report& report) {
  for (const sim::Action& action : report.replay->recording.actions())
    read_source(report.sources, action.site->location);
}

std::set<int> buffers_named(const std::vector<std::string>& names, const Arguments& arguments,
                            const sim::Location& at) {
  std::set<int> buffers;
  for (const std::string& name : names) {
    const std::optional<std::size_t> position = arguments.find(name);
    if (!position || !arguments.list[*position].is_buffer())
      throw bad_input(at, "--l2-bypass names {}, but the kernel has no such buffer", name);
    for (int rank = 0; rank < arguments.ranks; ++rank)
      buffers.insert(arguments.index_of(arguments.list[*position], rank));
  }
  return buffers;
}

Writer timeline_writer(const std::filesystem::path& path, const traces::Report& report) {
  const std::string extension = extension_of(path);
  const auto write = extension == ".vcd"    ? traces::write_vcd
                     : extension == ".html" ? traces::write_html
                                            : traces::write_perfetto;
  return [write, &report](std::ostream& out) { write(out, report); };
}

}  // namespace ptosim::driver
