#include "frontends/host/caller.hpp"

#include <dlfcn.h>
#include <elfutils/libdwfl.h>
#include <link.h>

#include <filesystem>
#include <map>
#include <memory>

// These are in Python's stable ABI. They are weak, and so are null in a program that is no Python interpreter.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
[[gnu::weak]] int Py_IsInitialized();
[[gnu::weak]] void* PyGILState_GetThisThreadState();
[[gnu::weak]] int PyGILState_Ensure();
[[gnu::weak]] void PyGILState_Release(int state);
[[gnu::weak]] void* PyEval_GetFrame();
[[gnu::weak]] void* PyFrame_GetBack(void* frame);
[[gnu::weak]] void* PyFrame_GetCode(void* frame);
[[gnu::weak]] int PyFrame_GetLineNumber(void* frame);
[[gnu::weak]] void* PyObject_GetAttrString(void* object, const char* name);
[[gnu::weak]] void* PyDict_GetItemString(void* dictionary, const char* key);
[[gnu::weak]] const char* PyUnicode_AsUTF8AndSize(void* text, ssize_t* size);
[[gnu::weak]] void* PyErr_Occurred();
[[gnu::weak]] void PyErr_Clear();
[[gnu::weak]] void Py_IncRef(void* object);
[[gnu::weak]] void Py_DecRef(void* object);
}
// NOLINTEND(readability-identifier-naming)

namespace ptosim::host {
namespace {

namespace fs = std::filesystem;
using PythonObject = std::unique_ptr<void, void (*)(void*)>;

PythonObject owned(void* object) { return {object, Py_DecRef}; }

std::string_view text_of(void* object) {
  const char* text = object != nullptr ? PyUnicode_AsUTF8AndSize(object, nullptr) : nullptr;
  PyErr_Clear();
  return text != nullptr ? text : "";
}

bool is_in_framework(void* frame) {
  const PythonObject globals = owned(PyObject_GetAttrString(frame, "f_globals"));
  const std::string_view module = text_of(globals ? PyDict_GetItemString(globals.get(), "__name__") : nullptr);
  const std::string_view package = module.substr(0, module.find('.'));
  return package == "torch" || package == "torch_npu" || package == "contextlib";
}

/// It reads the frames through the C API. Running Python code here would swallow a pending KeyboardInterrupt.
std::optional<sim::Location> line_of_script() {
  // A thread that Python does not know has no frames, and the thread that holds the lock may be waiting for it.
  if (PyFrame_GetBack == nullptr || Py_IsInitialized() == 0 || PyGILState_GetThisThreadState() == nullptr)
    return std::nullopt;
  const int state = PyGILState_Ensure();
  std::optional<sim::Location> line;
  void* innermost = PyErr_Occurred() == nullptr ? PyEval_GetFrame() : nullptr;
  Py_IncRef(innermost);
  for (PythonObject frame = owned(innermost); frame && !line; frame = owned(PyFrame_GetBack(frame.get()))) {
    if (is_in_framework(frame.get())) continue;
    const PythonObject file = owned(PyObject_GetAttrString(owned(PyFrame_GetCode(frame.get())).get(), "co_filename"));
    line = {std::string(text_of(file.get())), PyFrame_GetLineNumber(frame.get()), 1};
  }
  PyGILState_Release(state);
  return line;
}

sim::Location line_of_code(const void* return_address) {
  Dl_info info{};
  link_map* object = nullptr;
  if (dladdr1(return_address, &info, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP) == 0) return {"the host"};
  static const Dwfl_Callbacks kOwnFileOnly{.find_debuginfo = [](auto...) { return -1; }};
  const std::unique_ptr<Dwfl, void (*)(Dwfl*)> files(dwfl_begin(&kOwnFileOnly), dwfl_end);
  const char* path = *object->l_name == '\0' ? "/proc/self/exe" : object->l_name;
  Dwfl_Module* module = dwfl_report_elf(files.get(), "host", path, -1, object->l_addr, true);
  dwfl_report_end(files.get(), nullptr, nullptr);
  // Searching for the unit by address needs an index that clang does not write.
  Dwarf_Addr bias = 0;
  for (Dwarf_Die* unit = nullptr; (unit = dwfl_module_nextcu(module, unit, &bias)) != nullptr;) {
    Dwarf_Line* line = dwarf_getsrc_die(unit, reinterpret_cast<uintptr_t>(return_address) - 1 - bias);
    sim::Location at;
    const char* file = dwarf_linesrc(line, nullptr, nullptr);
    if (file == nullptr || dwarf_lineno(line, &at.line) != 0 || dwarf_linecol(line, &at.column) != 0) continue;
    std::error_code ignored;
    const fs::path relative = fs::path(file).lexically_proximate(fs::current_path(ignored));
    at.file = *relative.begin() == ".." ? file : relative.string();
    at.column = std::max(at.column, 1);
    return at;
  }
  return {info.dli_fname};
}

}  // namespace

Caller Caller::at(const void* return_address) { return {return_address, line_of_script()}; }

sim::Location Caller::location() const {
  if (source) return *source;
  if (script) return *script;
  static auto& known = *new std::map<const void*, sim::Location>;
  const auto [place, is_new] = known.try_emplace(return_address);
  if (is_new) place->second = line_of_code(return_address);
  return place->second;
}

}  // namespace ptosim::host
