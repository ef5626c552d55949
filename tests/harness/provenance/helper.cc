#include "tests/harness/provenance/helper.h"

namespace ablate {
namespace {

std::string_view remembered;

}  // namespace

bool RememberFile(std::source_location where) {
  remembered = where.file_name();
  return true;
}

std::string_view RememberedFile() { return remembered; }

}  // namespace ablate
