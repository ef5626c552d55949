#include "harness/provenance/this_machine.h"

#include <sys/utsname.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <map>
#include <set>
#include <thread>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "harness/kernels/platform.h"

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

// The first of these that the processor has, from `limit` on.
std::string WidestExtension(std::string_view limit) {
  constexpr std::array<std::string_view, 4> kNames = {"avx512f", "avx2", "avx", "sse4_2"};
  const std::set<std::string> flags = absl::StrSplit(ReadCpuInfo()["flags"], ' ');
  for (auto name = std::ranges::find(kNames, limit); name != kNames.end(); ++name) {
    if (flags.contains(std::string(*name))) return std::string(*name);
  }
  return "scalar";
}

Machine Detect() {
  utsname system{};
  uname(&system);
  return {.cpu = ReadCpuInfo()["model name"],
          .instruction_set = WidestExtension(WidestAllowedExtension()),
          .cores = std::thread::hardware_concurrency(),
          .system = absl::StrCat(system.sysname, " ", system.release, " ", system.machine)};
}

}  // namespace

bool InstructionSetIsCapped() {
  static const bool kCapped = ThisMachine().instruction_set != WidestExtension("avx512f");
  return kCapped;
}

const Machine& ThisMachine() {
  static const Machine kMachine = Detect();
  return kMachine;
}

}  // namespace ablate
