#include "runtime/io/partial_files.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <boost/crc.hpp>
#include <csignal>
#include <cstring>
#include <ctime>
#include <filesystem>
#include <map>
#include <mutex>
#include <regex>

namespace heddle::detail {
namespace {

namespace fs = std::filesystem;

/// A cluster's locks may be local to each host, so another host's file must also lie untouched.
constexpr std::time_t idle_seconds = 600;
/// A larger folder is not listed for every file, which would take quadratic time.
constexpr std::size_t entries_listed_per_file = 1000;

std::string host_tag() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  boost::crc_32_type sum;
  sum.process_bytes(name.data(), std::strlen(name.data()));
  return fmt::format("{:08x}", sum.checksum());
}

bool is_another_live_process(pid_t process) {
  return process != getpid() && (kill(process, 0) == 0 || errno != ESRCH);
}

void remove_if_abandoned(const fs::path& file, const fs::path& target) {
  // Version 0.1 named no host. A user's own file may look like that, so its target must match.
  static const auto* const form =
      new std::regex(R"((.*)\.(\d{1,9})-\d+(?:-([0-9a-f]{8}))?\.partial)");
  const std::string name = file.filename();
  std::smatch parts;
  if (!std::regex_match(name, parts, *form)) return;
  if (!parts[3].matched && parts[1] != target.filename().string()) return;
  const bool is_local = !parts[3].matched || parts[3] == host_tag();
  if (is_local && is_another_live_process(std::stoi(parts[2]))) return;
  const int descriptor = open(file.c_str(), O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  if (descriptor < 0) return;
  struct stat status {};
  const bool is_idle = is_local || (fstat(descriptor, &status) == 0 &&
                                    std::time(nullptr) - status.st_mtime > idle_seconds);
  if (is_idle && flock(descriptor, LOCK_EX | LOCK_NB) == 0) unlink(file.c_str());
  close(descriptor);
}

}  // namespace

int open_partial_file(const std::string& target, std::string& name) {
  static std::atomic<unsigned> files = 0;
  while (true) {
    name = fmt::format("{}.{}-{}-{}.partial", target, getpid(), files++, host_tag());
    const int descriptor = open(name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0 && errno == EEXIST) continue;
    if (descriptor < 0) return -1;
    // Until it is locked, another thread may take it for abandoned.
    const bool is_taken = flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    if (!is_taken && access(name.c_str(), F_OK) == 0) return descriptor;
    close(descriptor);
  }
}

void remove_abandoned_files(const std::string& target) {
  static std::mutex mutex;
  static auto* const turns_to_skip = new std::map<fs::path, std::size_t>;  // of large folders
  const fs::path folder = fs::path(target).replace_filename(".");
  std::unique_lock lock(mutex);
  if (const auto found = turns_to_skip->find(folder); found != turns_to_skip->end()) {
    if (--found->second == 0) turns_to_skip->erase(found);
    return;
  }
  lock.unlock();
  std::size_t entries = 0;
  std::error_code ignored;
  for (fs::directory_iterator next(folder, ignored), end; next != end; next.increment(ignored)) {
    if (next->path().native().ends_with(".partial")) remove_if_abandoned(next->path(), target);
    ++entries;
  }
  lock.lock();
  if (const std::size_t turns = entries / entries_listed_per_file; turns > 0)
    (*turns_to_skip)[folder] = turns;
}

}  // namespace heddle::detail
