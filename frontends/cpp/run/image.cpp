#include "frontends/cpp/run/image.hpp"

#include <cxxabi.h>
#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <fmt/format.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <filesystem>

#include "frontends/cpp/source/toolchain.hpp"
#include "sim/api/finding.hpp"

namespace ptosim::cpp {
namespace {

namespace fs = std::filesystem;

std::string explain_failure(std::string_view cause) {
  constexpr std::string_view kUndefined = "undefined symbol: ";
  const std::size_t at = cause.find(kUndefined);
  if (at == std::string_view::npos) return fmt::format("the built kernel cannot be loaded: {}", cause);
  const std::string symbol(cause.substr(at + kUndefined.size()));
  const std::shared_ptr<char> plain(::abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free);
  return fmt::format("the kernel calls {}, which neither its source nor ptosim defines", plain ? plain.get() : symbol);
}

/// Makes ptosim's C++ runtime libraries visible to kernels. A kernel is linked against nothing, which is faster, and
/// where ptosim is a module, as in Python, those libraries start out hidden from it.
void share_runtime() {
  for (const char* name : {"libstdc++.so.6", "libgcc_s.so.1", "libm.so.6"}) {
    if (void* library = dlopen(name, RTLD_NOW | RTLD_NOLOAD | RTLD_GLOBAL)) dlclose(library);
  }
}

}  // namespace

Image::Image(std::string_view bytes, std::string source) : source_(std::move(source)) {
  share_runtime();
  const auto fail = [&](std::string_view cause) {
    return sim::Error(sim::FindingKind::InvalidIr, {source_, 1, 1}, explain_failure(cause));
  };
  // The loader knows a library by its path, so the descriptor stays open for as long as the library is loaded.
  file_ = {new int(memfd_create("ptosim-kernel", MFD_CLOEXEC)), [](const int* file) {
             close(*file);
             delete file;
           }};
  if (write(*file_, bytes.data(), bytes.size()) != std::ssize(bytes)) throw fail(std::strerror(errno));
  // A debugger opens the same path, for which "self" would be the debugger.
  const std::string path = fs::canonical("/proc/self") / fmt::format("fd/{}", *file_);
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw fail(dlerror());
  library_ = {library, dlclose};
  link_ = static_cast<abi::Link*>(dlsym(library, "ptosim_link"));
  block_index = static_cast<int64_t*>(dlsym(library, "block_idx"));
  block_count = static_cast<int64_t*>(dlsym(library, "block_num"));
  if (const void* folder = dlsym(library, "ptosim_pto_isa")) pto_isa_ = static_cast<const char*>(folder);
  link_map* loaded = nullptr;
  dlinfo(library, RTLD_DI_LINKMAP, &loaded);
  find_segments(loaded->l_addr);
  initial_.assign(data_.begin(), data_.end());

  static const Dwfl_Callbacks kOwnFileOnly{.find_debuginfo = [](auto...) { return -1; }};
  debug_info_ = {dwfl_begin(&kOwnFileOnly), dwfl_end};
  module_ = dwfl_report_elf(debug_info_.get(), "kernel", path.c_str(), -1, loaded->l_addr, false);
  if (module_ == nullptr) throw fail(dwfl_errmsg(-1));
  dwfl_report_end(debug_info_.get(), nullptr, nullptr);
}

// NOLINTBEGIN(performance-no-int-to-ptr)
void Image::find_segments(uintptr_t base) {
  const auto* header = reinterpret_cast<const ElfW(Ehdr)*>(base);
  link_->image_begin = base;
  for (const auto& segment : std::span(reinterpret_cast<const ElfW(Phdr)*>(base + header->e_phoff), header->e_phnum)) {
    if (segment.p_type != PT_LOAD) continue;
    link_->image_bytes = segment.p_vaddr + segment.p_memsz;
    if ((segment.p_flags & PF_W) != 0) data_ = {reinterpret_cast<std::byte*>(base + segment.p_vaddr), segment.p_memsz};
  }
}

void* Image::find(std::string_view symbol) const {
  for (int i = 1; i < dwfl_module_getsymtab(module_); ++i) {
    GElf_Sym entry{};
    GElf_Addr address = 0;
    const char* name = dwfl_module_getsym_info(module_, i, &entry, &address, nullptr, nullptr, nullptr);
    if (name != nullptr && name == symbol && entry.st_shndx != SHN_UNDEF) return reinterpret_cast<void*>(address);
  }
  return nullptr;
}
// NOLINTEND(performance-no-int-to-ptr)

std::optional<sim::Location> Image::line_of(uintptr_t code) const {
  // The source is the first compilation unit. Searching for it by address needs an index that clang does not write.
  Dwarf_Addr bias = 0;
  Dwarf_Die* unit = dwfl_module_nextcu(module_, nullptr, &bias);
  Dwarf_Line* line = dwarf_getsrc_die(unit, code - bias);
  sim::Location at;
  const char* file = dwarf_linesrc(line, nullptr, nullptr);
  if (file == nullptr || dwarf_lineno(line, &at.line) != 0 || at.line == 0) return std::nullopt;
  dwarf_linecol(line, &at.column);
  at.file = file;
  return at;
}

std::optional<sim::Location> Image::locate(uintptr_t code) const {
  std::optional<sim::Location> at = line_of(code);
  if (!at || at->file.starts_with(kIncludeDirAlias) || at->file.ends_with("--entry") || is_system_header(at->file) ||
      is_in_pto_isa(at->file))
    return std::nullopt;
  at->file = name_of_file(at->file);
  return at;
}

std::optional<sim::Location> Image::locate_in_pto_isa(uintptr_t code) const {
  const std::optional<sim::Location> at = pto_isa_.empty() ? std::nullopt : line_of(code);
  return at && is_in_pto_isa(at->file) ? at : std::nullopt;
}

std::string Image::name_of_file(const std::string& path) const {
  // The line table has made each relative path absolute.
  Dwarf_Addr bias = 0;
  Dwarf_Attribute attribute;
  const char* folder =
      dwarf_formstring(dwarf_attr(dwfl_module_nextcu(module_, nullptr, &bias), DW_AT_comp_dir, &attribute));
  fs::path name = path;
  if (folder != nullptr && fs::path(source_).is_relative() && path.starts_with((fs::path(folder) / "").string()))
    name = name.lexically_relative(folder);
  if (name.lexically_normal() == fs::path(source_).lexically_normal()) return source_;
  return name.string().substr(name.string().starts_with("./") ? 2 : 0);
}

const std::set<sim::Location>& Image::lines_with_code() const {
  if (lines_with_code_) return *lines_with_code_;
  Dwarf_Addr bias = 0;
  Dwarf_Lines* rows = nullptr;
  std::size_t count = 0;
  if (dwarf_getsrclines(dwfl_module_nextcu(module_, nullptr, &bias), &rows, &count) != 0) count = 0;
  std::set<std::pair<const char*, int>> seen;
  lines_with_code_.emplace();
  for (std::size_t i = 0; i < count; ++i) {
    Dwarf_Line* row = dwarf_onesrcline(rows, i);
    Dwarf_Addr address = 0;
    int line = 0;
    const char* file = dwarf_linesrc(row, nullptr, nullptr);
    if (file != nullptr && dwarf_lineaddr(row, &address) == 0 && contains(address + bias) &&
        dwarf_lineno(row, &line) == 0 && seen.emplace(file, line).second &&
        !std::string_view(file).starts_with(kIncludeDirAlias) && !is_in_pto_isa(file))
      lines_with_code_->insert({name_of_file(file), line});
  }
  return *lines_with_code_;
}

void Image::swap_in(Statics& statics) {
  if (holder_ == &statics) return;
  if (holder_ != nullptr) std::ranges::copy(data_, holder_->begin());
  std::ranges::copy(statics, data_.begin());
  holder_ = &statics;
}

void Image::swap_out(const Statics& statics) {
  if (holder_ != &statics) return;
  std::ranges::copy(initial_, data_.begin());
  holder_ = nullptr;
}

}  // namespace ptosim::cpp
