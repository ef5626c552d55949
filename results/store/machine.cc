#include "results/store/machine.h"

#include <sys/utsname.h>

#include <fstream>
#include <map>
#include <set>
#include <thread>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace ablate {
namespace {

// The first processor's lines of /proc/cpuinfo.
std::map<std::string, std::string> ReadCpuInfo() {
  std::map<std::string, std::string> fields;
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line) && !line.empty();) {
    const std::pair<std::string_view, std::string_view> parts =
        absl::StrSplit(line, absl::MaxSplits(':', 1));
    fields.emplace(absl::StripAsciiWhitespace(parts.first),
                   absl::StripAsciiWhitespace(parts.second));
  }
  return fields;
}

std::string WidestExtension(const std::string& flag_list) {
  const std::set<std::string_view> flags = absl::StrSplit(flag_list, ' ');
  for (const char* name : {"avx512f", "avx2", "avx", "sse4_2", "sve2", "sve", "asimd"}) {
    if (flags.contains(name)) return name;
  }
  return "scalar";
}

Machine Detect() {
  std::map<std::string, std::string> cpu = ReadCpuInfo();
  utsname system{};
  uname(&system);
  // Arm processors have a part number in place of a name, and features in place of flags.
  return {.cpu = cpu.contains("model name") ? cpu["model name"]
                                            : absl::StrCat(system.machine, " ", cpu["CPU part"]),
          .instruction_set = WidestExtension(cpu["flags"] + cpu["Features"]),
          .cores = std::thread::hardware_concurrency(),
          .system = absl::StrCat(system.sysname, " ", system.release, " ", system.machine)};
}

}  // namespace

std::string Machine::Type() const { return absl::StrCat(cpu, " (", instruction_set, ")"); }

const Machine& ThisMachine() {
  static const Machine kMachine = Detect();
  return kMachine;
}

}  // namespace ablate
