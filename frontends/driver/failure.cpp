#include "frontends/driver/failure.hpp"

#include "frontends/driver/io/file_guard.hpp"
#include "frontends/driver/io/files.hpp"
#include "frontends/driver/io/request.hpp"

namespace ptosim::driver {

traces::Report failure(const std::string& path, const std::string& cause) {
  return {.file = path, .findings = {bad_input({path}, "{}", cause).finding()}};
}

void report_failure(traces::Report& report, const std::function<void()>& work) {
  const FileGuard guard;
  try {
    work();
  } catch (const sim::Error& error) {
    report.findings.push_back(error.finding());
  } catch (const std::system_error& error) {
    report.findings.push_back(bad_input({report.file}, "{}", error.what()).finding());
  } catch (const std::invalid_argument& error) {
    report.findings.push_back(bad_input({report.file}, "{}", error.what()).finding());
  } catch (const std::bad_alloc&) {
    report.findings.push_back(bad_input({report.file}, "{}", kOutOfMemory).finding());
  }
  read_sources_of_problems(report);
  report.inputs = guard.inputs();
}

}  // namespace ptosim::driver
