#include <iostream>

#include "harness/cli/command.h"
#include "harness/variant/schema.h"

namespace ablate {
namespace {

const bool kRegistered = RegisterCommand({
    .name = "schema",
    .summary = "Print the JSON Schema of suites, with which an editor completes and checks them.",
    .examples = {"ablate schema >suite.schema.json"},
    .run =
        [](const Arguments&) {
          std::cout << SuiteSchema().Pretty() << "\n";
          return absl::OkStatus();
        },
});

}  // namespace

}  // namespace ablate
