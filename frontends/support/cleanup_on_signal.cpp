#include "frontends/support/cleanup_on_signal.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <mutex>
#include <random>
#include <set>

namespace ptosim {
namespace {

namespace fs = std::filesystem;

constexpr std::array kInterrupts{SIGINT, SIGTERM, SIGHUP, SIGPIPE};
constexpr unsigned kSecondsForChildren = 2;

// A temporary name is the prefix, random digits, and then ".lock" or a number and ".tmp".
constexpr std::string_view kPrefix = ".ptosim-";
constexpr std::size_t kStemLength = kPrefix.size() + 16;
constexpr const char* kLockSuffix = ".lock";

thread_local CleanupOnSignal* latest = nullptr;

sigset_t interrupts() {
  sigset_t set;
  sigemptyset(&set);
  for (const int signal : kInterrupts) sigaddset(&set, signal);
  return set;
}

/// Removes a file, or a folder and the files in it. It uses only system calls, since it runs in a signal handler.
void remove_path(const char* path) {
  if (unlink(path) == 0) return;
  const int folder = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
  alignas(dirent64) std::array<char, 4096> entries;
  for (ssize_t size = 0; folder >= 0 && (size = getdents64(folder, entries.data(), entries.size())) > 0;) {
    for (ssize_t at = 0; at < size; at += reinterpret_cast<const dirent64*>(&entries[at])->d_reclen)
      unlinkat(folder, reinterpret_cast<const dirent64*>(&entries[at])->d_name, 0);
  }
  rmdir(path);
}

bool is_own_temporary(const fs::path& path) {
  const std::string name = path.filename();
  struct stat status {};
  return name.starts_with(kPrefix) && name.find_first_not_of("0123456789abcdef", kPrefix.size()) == kStemLength &&
         (name.ends_with(kLockSuffix) || name.ends_with(".tmp")) && lstat(path.c_str(), &status) == 0 &&
         status.st_uid == geteuid();
}

/// Removes a temporary path unless a live process holds its lock file. The system releases a lock however its process
/// ends. A process id would not show who is alive, since a run in another container or on another host may share the
/// folder.
void remove_unless_locked(const fs::path& path) {
  const fs::path lock_file = path.parent_path() / (path.filename().string().substr(0, kStemLength) + kLockSuffix);
  const int lock = open(lock_file.c_str(), O_RDWR | O_NOFOLLOW | O_CLOEXEC);
  std::error_code ignored;
  if (lock < 0 ? errno == ENOENT : flock(lock, LOCK_EX | LOCK_NB) == 0) fs::remove_all(path, ignored);
  if (lock >= 0) close(lock);
}

}  // namespace

SignalBlocker::SignalBlocker() {
  const sigset_t set = interrupts();
  pthread_sigmask(SIG_BLOCK, &set, &before_);
}

SignalBlocker::~SignalBlocker() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

void CleanupOnSignal::enlist() {
  const SignalBlocker whole;
  owner_ = getpid();
  earlier_ = latest;
  if (earlier_ != nullptr) earlier_->later_ = this;
  latest = this;
}

CleanupOnSignal::~CleanupOnSignal() {
  const SignalBlocker whole;
  if (earlier_ != nullptr) earlier_->later_ = later_;
  (later_ != nullptr ? later_->earlier_ : latest) = earlier_;
}

void CleanupOnSignal::clear_and_die(int signal) {
  const auto for_own = [self = getpid()](bool children, auto act) {
    for (const CleanupOnSignal* each = latest; each != nullptr; each = each->earlier_) {
      if (each->owner_ == self && (each->child_ > 0) == children) act(*each);
    }
  };
  const auto remove = [](const CleanupOnSignal& each) { remove_path(each.path_.c_str()); };
  for_own(true, [](const CleanupOnSignal& each) {
    kill(getpgid(each.child_) == each.child_ ? -each.child_ : each.child_, SIGTERM);
  });
  for_own(false, remove);
  // The alarm ends this process if a child refuses to stop. A child may write until it stops, so the paths are removed
  // a second time.
  std::signal(SIGALRM, SIG_DFL);
  alarm(kSecondsForChildren);
  for_own(true, [](const CleanupOnSignal& each) { waitpid(each.child_, nullptr, 0); });
  for_own(false, remove);
  // A shell stops a script only if the program dies of the signal.
  std::signal(signal, SIG_DFL);
  raise(signal);
}

void CleanupOnSignal::clear_on_interrupt() {
  for (const int signal : kInterrupts) {
    struct sigaction action {};
    sigaction(signal, nullptr, &action);
    if (action.sa_handler == SIG_IGN) continue;  // An ignored signal stays ignored, as under nohup.
    action.sa_handler = clear_and_die;
    action.sa_mask = interrupts();
    sigaction(signal, &action, nullptr);
  }
}

TemporaryFiles::TemporaryFiles(const fs::path& folder) {
  const SignalBlocker whole;
  std::random_device random;
  for (;;) {
    stem_ = folder / fmt::format("{}{:08x}{:08x}", kPrefix, random(), random());
    lock_ = open((stem_ + kLockSuffix).c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (lock_ < 0) throw std::system_error(errno, std::generic_category(), "cannot write to " + folder.string());
    flock(lock_, LOCK_EX);
    // Until it was locked, another run could take the file for abandoned and remove it.
    if (access((stem_ + kLockSuffix).c_str(), F_OK) == 0) break;
    close(lock_);
  }
  cleanups_.emplace_back(stem_ + kLockSuffix);
}

TemporaryFiles::~TemporaryFiles() {
  close(lock_);
  std::error_code ignored;
  for (; !cleanups_.empty(); cleanups_.pop_back()) fs::remove_all(cleanups_.back().path(), ignored);
}

std::string TemporaryFiles::new_path() {
  return cleanups_.emplace_back(fmt::format("{}.{}.tmp", stem_, cleanups_.size())).path();
}

void TemporaryFiles::clear_abandoned(const fs::path& folder) {
  static std::mutex mutex;
  // The set is never destroyed, since a host program may launch a kernel while it exits.
  static auto& searched = *new std::set<fs::path>;
  const std::scoped_lock lock(mutex);
  if (!searched.insert(folder).second) return;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); entry != fs::directory_iterator(); entry.increment(error)) {
    if (is_own_temporary(entry->path())) remove_unless_locked(entry->path());
  }
}

}  // namespace ptosim
