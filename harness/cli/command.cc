#include "harness/cli/command.h"

#include "absl/log/check.h"
#include "absl/strings/cord.h"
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

absl::Status ExitWith(int exit_status) {
  absl::Status status = exit_status == 0 ? absl::OkStatus() : absl::UnknownError("");
  status.SetPayload("exit", absl::Cord(std::to_string(exit_status)));
  return status;
}

int ExitStatus(const absl::Status& status) {
  if (const std::optional<absl::Cord> given = status.GetPayload("exit"))
    return std::stoi(std::string(*given));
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
