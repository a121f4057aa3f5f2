#include "frontends/driver/outlet.hpp"

#include <algorithm>

namespace ptosim::driver {

namespace fs = std::filesystem;

void Outlet::refuse_to_replace_input(const fs::path& path) const {
  const auto is_same = [&](const fs::path& input) { return is_same_file(path, input); };
  if (is_same(request_.path) || is_same(case_.kernel) || std::ranges::any_of(arguments_.files, is_same)) {
    throw bad_input({path}, "this is an input of the run, so it is not overwritten; choose another place");
  }
}

void Outlet::write(const fs::path& path, const Writer& contents) {
  refuse_to_replace_input(path);
  write_file(path, contents);
  report_.written_files.push_back(path);
}

void Outlet::write_together(const std::vector<FolderFile>& files, bool overwrites) const {
  for (const FolderFile& file : files) {
    refuse_to_replace_input(file.path);
    if (!overwrites) refuse_to_overwrite(file.path);
  }
  FileSet drafts;
  for (const FolderFile& file : files) drafts.add(file.path, file.write);
  drafts.commit();
}

void Outlet::write_folder(const std::vector<FolderFile>& files) {
  write_together(files, request_.overwrites);
  for (const FolderFile& file : files) report_.written_files.push_back(file.path);
}

void Outlet::write_dumps(const Dumps& dumps, bool completed) {
  dumps.account(completed, report_.notes);
  std::vector<FolderFile> files;
  std::vector<traces::Dump> written;
  for (const Dumps::File& file : dumps.files()) {
    files.push_back(
        {request_.out_dir.value_or("") / file.dump.file, [&file](std::ostream& out) { out << file.contents; }});
    written.push_back({files.back().path, file.dump.location, file.dump.what});
  }
  write_together(files, request_.overwrites);
  report_.dumps = written;
}

void Outlet::write_buffers() {
  if (!request_.out_dir) return;
  std::vector<FolderFile> files;
  for (int i = 0; i < std::ssize(arguments_.buffers); ++i) {
    const auto write_bytes = [this, i](std::ostream& out) {
      const std::span<const std::byte> bytes = arguments_.buffers[i].contents();
      out.write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes));
    };
    if (arguments_.buffers[i].written())
      files.push_back({*request_.out_dir / (arguments_.name_of(i) + ".bin"), write_bytes});
  }
  write_together(files, true);
  for (const FolderFile& file : files) report_.written_files.push_back(file.path);
}

void Outlet::keep_buffers() {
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
