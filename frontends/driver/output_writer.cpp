#include "frontends/driver/output_writer.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "frontends/driver/io/file_set.hpp"
#include "frontends/driver/timing/timing.hpp"
#include "frontends/ir/compile.hpp"
#include "frontends/ir/ir_kernel.hpp"
#include "frontends/support/process.hpp"

namespace ptosim::driver {
namespace {

namespace fs = std::filesystem;

/// Whether the file holds the kernel's entry, as an earlier repair does, and no kernel that the program lacks.
bool holds_same_entry(const fs::path& path, const ir::IrKernel& kernel, const sim::Limits& limits) {
  const ir::Program& program = kernel.program();
  if (fs::file_size(path) > static_cast<std::uintmax_t>(limits.file_bytes)) return false;
  try {
    const auto earlier = ir::compile(contents_of(path), path, std::nullopt, program.arch, limits);
    std::set<std::string> now;
    std::set<std::string> then;
    for (const ir::Function& function : program.functions) now.insert(function.name);
    for (const ir::Function& function : earlier->functions) {
      if (!function.traits.is_helper && !now.contains(function.name)) return false;
      then.insert(function.name);
    }
    return std::ranges::all_of(kernel.names(), [&](const std::string& name) { return then.contains(name); });
  } catch (const sim::Error&) {
    return false;
  }
}

}  // namespace

void OutputWriter::check_outputs(const Kernel& kernel) const {
  const std::optional<fs::path>& fix = request_.check.fix;
  if (fix && !request_.output.overwrites && fs::is_regular_file(*fix) && !fs::is_empty(*fix) &&
      !holds_same_entry(*fix, dynamic_cast<const ir::IrKernel&>(kernel), request_.launch.limits)) {
    throw bad_input(
        {*fix}, "this is no earlier repair of {}, so it is not overwritten; choose another place, or give --overwrite",
        fmt::join(kernel.names(), " + "));
  }
  if (!request_.output.folder) return;
  if (request_.command == Command::Golden) {
    if (!request_.output.overwrites) refuse_to_overwrite(*request_.output.folder / "case.json");
    return require_writable(*request_.output.folder / "case.json");
  }
  for (const int buffer : arguments_.buffers_of(kernel.traits().stores)) require_writable(path_of_buffer(buffer));
}

fs::path OutputWriter::path_of_buffer(int buffer) const {
  return request_.output.folder.value_or("") / (arguments_.name_of(buffer) + ".bin");
}

void OutputWriter::write_repair(const fs::path& path, const std::string& text) {
  write_file(path, [&](std::ostream& out) { out << text; });
  report_.written_files.push_back(path);
}

void OutputWriter::write_timelines() {
  FileSet drafts;
  for (const fs::path& path : request_.run.traces) drafts.add(path, timeline_writer(path, report_));
  drafts.commit();
  std::ranges::copy(request_.run.traces, std::back_inserter(report_.written_files));
}

void OutputWriter::write_together(const std::vector<FolderFile>& files, OutputKind kind, bool overwrites) const {
  for (const FolderFile& file : files) {
    FileGuard::require_own_folder(file.path.parent_path(), request_.path);
    FileGuard::add_output(file.path, kind, request_.output.folder.value_or(""));
    if (!overwrites) refuse_to_overwrite(file.path);
  }
  FileSet drafts;
  for (const FolderFile& file : files) drafts.add(file.path, file.write);
  drafts.commit();
}

void OutputWriter::write_folder(const std::vector<FolderFile>& files) {
  write_together(files, OutputKind::Goldens, request_.output.overwrites);
  for (const FolderFile& file : files) report_.written_files.push_back(file.path);
}

void OutputWriter::write_dumps(const Dumps& dumps, bool completed) {
  dumps.account(completed, report_.notes);
  std::vector<FolderFile> files;
  std::vector<traces::Dump> written;
  for (const Dumps::File& file : dumps.files()) {
    files.push_back(
        {request_.output.folder.value_or("") / file.dump.file, [&file](std::ostream& out) { out << file.contents; }});
    written.push_back({files.back().path, file.dump.location, file.dump.what});
  }
  write_together(files, OutputKind::Product, request_.output.overwrites);
  report_.dumps = written;
}

void OutputWriter::write_buffers() {
  if (!request_.output.folder) return;
  std::vector<FolderFile> files;
  for (int i = 0; i < std::ssize(arguments_.buffers); ++i) {
    const auto write_bytes = [this, i](std::ostream& out) {
      const std::span<const std::byte> bytes = arguments_.buffers[i].contents();
      out.write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes));
    };
    if (arguments_.buffers[i].written()) files.push_back({path_of_buffer(i), write_bytes});
  }
  write_together(files, OutputKind::Product, true);
  for (const FolderFile& file : files) report_.written_files.push_back(file.path);
}

void OutputWriter::keep_buffers() {
  for (std::size_t position = 0; position < arguments_.list.size(); ++position) {
    const Argument& argument = arguments_.list[position];
    bool is_written = false;
    for (int rank = 0; rank < arguments_.ranks && argument.is_buffer(); ++rank)
      is_written = is_written || arguments_.buffer_of(argument, rank).written();
    std::vector names{positional_name(position), argument.name, argument.parameter.name};
    std::erase_if(names, [&](const std::string& name) { return arguments_.find(name) != position; });
    for (int rank = 0; rank < arguments_.ranks && is_written; ++rank) {
      sim::Buffer& buffer = arguments_.buffer_of(argument, rank);
      const std::span<const std::byte> bytes = buffer.contents();
      report_.buffers.push_back(
          {position, names, buffer.dtype(), {reinterpret_cast<const char*>(bytes.data()), bytes.size()}});
    }
  }
}

}  // namespace ptosim::driver
