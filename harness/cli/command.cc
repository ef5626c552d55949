#include "harness/cli/command.h"

#include <algorithm>

#include "absl/base/no_destructor.h"
#include "absl/log/check.h"
#include "harness/config/node.h"

namespace ablate {
namespace {

std::vector<Command>& Registered() {
  static absl::NoDestructor<std::vector<Command>> commands;
  return *commands;
}

}  // namespace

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

bool RegisterCommand(Command command) {
  CHECK(command.hidden || !command.examples.empty()) << command.name << " needs an example";
  const auto place = std::ranges::lower_bound(Registered(), command.name, {}, &Command::name);
  CHECK(place == Registered().end() || place->name != command.name)
      << "two commands are named " << command.name;
  Registered().insert(place, std::move(command));
  return true;
}

const std::vector<Command>& Commands() { return Registered(); }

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
