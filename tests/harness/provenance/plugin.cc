#include "harness/provenance/provenance.h"
#include "tests/harness/provenance/helper.h"

namespace ablate {
namespace {

const bool kRegistered = !Version().empty() && RememberFile();

}  // namespace
}  // namespace ablate
