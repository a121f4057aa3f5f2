// The extension behind the Python package: a driver::Request in, its report out. Arrays cross as bytes, so that the
// module fits every version of NumPy.
#include <fmt/ranges.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <chrono>
#include <mutex>
#include <sstream>

#include "frontends/driver/driver.hpp"
#include "frontends/driver/io/case_file.hpp"
#include "frontends/driver/io/data.hpp"
#include "frontends/driver/io/file_guard.hpp"
#include "frontends/driver/io/file_set.hpp"
#include "frontends/driver/io/results.hpp"
#include "frontends/driver/timing/timing.hpp"
#include "sim/support/progress.hpp"
#include "traces/findings/json_report.hpp"
#include "traces/findings/text_report.hpp"
#include "traces/report.hpp"

namespace ptosim::python {
namespace {

namespace py = pybind11;
using driver::Request;
using traces::Report;

template <typename Value>
Value chosen(std::optional<Value> value, std::string_view option, const std::string& name, std::string_view choices) {
  if (!value) throw py::value_error(fmt::format("{} is '{}'; expected one of {}", option, name, choices));
  return *value;
}

template <typename Enum>
Enum named(std::string_view option, const std::string& name) {
  return chosen(isa::from_name<Enum>(name), option, name, fmt::to_string(fmt::join(isa::kNames<Enum>, ", ")));
}

int64_t bounded(std::string_view option, const py::int_& number, int64_t least, int64_t most) {
  if (number < py::int_(least) || number > py::int_(most)) {
    throw py::value_error(fmt::format("{} is {}; expected a whole number from {} to {}", option,
                                      std::string(py::repr(number)), least, most));
  }
  return number.cast<int64_t>();
}

/// Carries out a request without holding the GIL. Only `check` gives several reports.
std::vector<Report> process(const Request& request) {
  const py::gil_scoped_release unlocked;
  // C++ kernels run one at a time, since each borrows the signal handlers of the whole process.
  static std::mutex native;
  std::unique_lock lock(native, std::defer_lock);
  if (is_native(request)) lock.lock();
  // Python acts on a Ctrl-C only when it is asked to check. That takes the GIL, which another thread may be slow to
  // release, so it is done only now and then.
  const sim::ProgressWatcher watcher([asked_at = std::chrono::steady_clock::now()](const sim::Progress&) mutable {
    if (std::chrono::steady_clock::now() - asked_at < std::chrono::milliseconds(100)) return;
    const py::gil_scoped_acquire locked;
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
    asked_at = std::chrono::steady_clock::now();
  });
  if (request.command == driver::Command::Check) return driver::process_each(request);
  std::vector<Report> reports;
  reports.push_back(driver::process(request));
  return reports;
}

driver::Writer trace_writer(const Report& report, const std::string& path) {
  if (!report.timeline) throw py::value_error("there is no trace, as only ptosim.run times a kernel");
  return driver::timeline_writer(path, report);
}

py::bytes written_by(const driver::Writer& write) {
  std::ostringstream out;
  write(out);
  return {std::move(out).str()};
}

/// Makes one option of a group a property of the Python class.
template <typename Group, typename Value>
void def_option(py::class_<Request>& request, const char* name, Group Request::*group, Value Group::*option) {
  request.def_property(
      name, [=](const Request& self) { return self.*group.*option; },
      [=](Request& self, const Value& value) { self.*group.*option = value; });
}

void define_request(py::module_& module) {
  py::class_<Request> request(module, "Request");
  request.def(py::init([](const std::string& command, const std::string& path, std::optional<std::string> text) {
    return Request{.command = named<driver::Command>("command", command),
                   .path = path,
                   .text = std::move(text),
                   .run = {.keeps_data = true}};
  }));
  def_option(request, "entries", &Request::kernel, &driver::KernelOptions::entries);
  def_option(request, "arguments", &Request::arguments, &driver::ArgumentOptions::values);
  def_option(request, "compiler_flags", &Request::kernel, &driver::KernelOptions::compiler_flags);
  def_option(request, "strict", &Request::launch, &driver::LaunchOptions::strict);
  def_option(request, "werror", &Request::launch, &driver::LaunchOptions::warnings_fail);
  def_option(request, "no_data", &Request::run, &driver::RunOptions::no_data);
  def_option(request, "warm_l2", &Request::launch, &driver::LaunchOptions::warm_l2);
  def_option(request, "l2_bypass", &Request::run, &driver::RunOptions::l2_bypass);
  def_option(request, "traps_nan", &Request::run, &driver::RunOptions::traps_nan);
  def_option(request, "overwrites", &Request::output, &driver::OutputOptions::overwrites);
  def_option(request, "ignores_findings", &Request::golden, &driver::GoldenOptions::ignores_findings);
  request.def("set_arch", [](Request& self, const std::string& name) {
    self.kernel.arch = chosen(isa::parse_arch(name), "arch", name, "a3, a5");
  });
  request.def("set_chip", [](Request& self, const std::string& name) { self.launch.chip = name; });
  request.def("set_max_cycles", [](Request& self, const py::int_& count) {
    self.run.max_cycles = bounded("max_cycles", count, 0, INT64_MAX);
  });
  request.def("set_sync",
              [](Request& self, const std::string& name) { self.launch.sync = named<sim::SyncMode>("sync", name); });
  request.def("set_kind",
              [](Request& self, const std::string& name) { self.kernel.kind = named<KernelKind>("kind", name); });
  request.def("set_schedule", [](Request& self, const std::string& name) {
    self.launch.schedule = named<sim::Schedule>("schedule", name);
  });
  request.def("set_block_dim", [](Request& self, const py::int_& count) {
    self.launch.block_dim = bounded("block_dim", count, 1, driver::kMaxBlocks);
  });
  request.def("set_part",
              [](Request& self, const py::int_& number) { self.kernel.part = bounded("part", number, 1, INT32_MAX); });
  request.def("set_ranks", [](Request& self, const py::int_& count) {
    self.launch.ranks = bounded("ranks", count, 1, driver::kMaxRanks);
  });
  request.def("set_threads", [](Request& self, const py::int_& count) {
    self.check.threads = bounded("threads", count, 1, driver::kMaxThreads);
  });
  request.def("set_seed",
              [](Request& self, const py::int_& seed) { self.launch.seed = bounded("seed", seed, 0, INT64_MAX); });
  for (const sim::LimitInfo& info : sim::kLimits) {
    std::string name(info.option.substr(2));
    std::ranges::replace(name, '-', '_');
    request.def(("set_" + name).c_str(), [name, &info](Request& self, const py::int_& value) {
      self.launch.limits.*info.limit = bounded(name, value, 1, info.ceiling);
    });
  }
  request.def("set_baseline", [](Request& self, const std::string& path) {
    try {
      self.launch.baseline = driver::load_baseline(path);
    } catch (const sim::Error& error) {
      throw py::value_error(fmt::format("{}: {}", error.finding().locations.front().to_string(), error.what()));
    }
  });
  request.def("set_folder", [](Request& self, const std::string& folder, const std::string& layout) {
    self.output.folder = folder;
    self.golden.layout = named<driver::FolderLayout>("layout", layout);
  });
  request.def("add_count", [](Request& self, const std::string& name, const py::int_& count) {
    self.arguments.counts.emplace_back(name, bounded("the count of " + name, count, 0, sim::Buffer::kMaxBytes));
  });
  request.def("add_array", [](Request& self, const std::string& name, const std::string& dtype, std::string bytes) {
    self.arguments.arrays.push_back(
        {name, named<isa::DType>("dtype", dtype), std::make_shared<std::string>(std::move(bytes))});
  });
}

void define_report(py::module_& module) {
  using traces::Contents;
  py::class_<Contents>(module, "Contents")
      .def_readonly("position", &Contents::position)
      .def_readonly("names", &Contents::names)
      .def_property_readonly("dtype", [](const Contents& self) { return name_of(self.dtype); })
      .def_property_readonly("is_packed", [](const Contents& self) { return is_packed(self.dtype); })
      .def("data", [](const Contents& self) { return py::bytes(self.bytes); })
      .def("as_f32",
           [](const Contents& self) { return py::bytes(driver::converted(self.bytes, self.dtype, isa::DType::F32)); });
  py::class_<Report>(module, "Report")
      .def_readonly("buffers", &Report::buffers)
      .def("json", [](const Report& self) { return json_of(self); })
      .def("text", [](const Report& self) { return written_by([&](std::ostream& out) { write_text(out, self); }); })
      .def("trace", [](const Report& self) { return written_by(trace_writer(self, ".json")); })
      .def("write_trace", [](const Report& self, const std::string& path, const std::string& named_like) {
        try {
          const driver::Writer write = trace_writer(self, named_like);
          const driver::FileGuard guard;
          for (const std::string& input : self.inputs) driver::FileGuard::add_input(input);
          driver::FileGuard::add_output(path, driver::OutputKind::Report);
          driver::write_file(path, write);
        } catch (const sim::Error& error) {
          PyErr_Format(PyExc_OSError, "%s: %s", path.c_str(), error.what());
          throw py::error_already_set();
        }
      });
}

}  // namespace
}  // namespace ptosim::python

PYBIND11_MODULE(_core, module) {
  module.attr("version") = PTOSIM_VERSION;
  ptosim::python::define_request(module);
  ptosim::python::define_report(module);
  module.def("process", &ptosim::python::process);
}
