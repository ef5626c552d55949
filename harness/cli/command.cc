#include "harness/cli/command.h"

#include "absl/log/check.h"
#include "harness/config/node.h"

namespace ablate {

const std::vector<std::string>& Arguments::Texts(std::string_view name) const {
  const auto found = values_.find(name);
  CHECK(found != values_.end()) << "undeclared flag " << name;
  return found->second;
}

bool Arguments::Has(std::string_view name) const { return !Texts(name).empty(); }

std::string Arguments::Text(std::string_view name) const {
  return Has(name) ? Texts(name).back() : "";
}

int64_t Arguments::Int(std::string_view name) const {
  const absl::StatusOr<int64_t> value = Node::Text(Text(name)).AsInt();
  CHECK_OK(value) << name;
  return *value;
}

double Arguments::Real(std::string_view name) const {
  const absl::StatusOr<double> value = Node::Text(Text(name)).AsReal();
  CHECK_OK(value) << name;
  return *value;
}

int ExitStatus(const absl::Status& status) {
  switch (status.code()) {
    case absl::StatusCode::kOk:
      return 0;
    case absl::StatusCode::kInvalidArgument:
    case absl::StatusCode::kNotFound:
    case absl::StatusCode::kAlreadyExists:
    case absl::StatusCode::kPermissionDenied:
    case absl::StatusCode::kFailedPrecondition:
    case absl::StatusCode::kOutOfRange:
      return 2;
    case absl::StatusCode::kCancelled:
      return 130;
    default:
      return 1;
  }
}

}  // namespace ablate
