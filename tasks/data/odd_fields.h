#ifndef TASKS_DATA_ODD_FIELDS_H_
#define TASKS_DATA_ODD_FIELDS_H_

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "base/text/rows.h"

namespace ablate {

// Watches a file's rows for fields that are read as text, but that most likely are not.
class OddFields {
 public:
  explicit OddFields(std::span<const std::string> names) : names_(names), counts_(names.size()) {}

  void Add(const DataRow& row);

  // A note on each field that is odd in most rows.
  void Note(std::string_view file, std::vector<std::string>& notes) const;

 private:
  struct Counts {
    int64_t printed = 0;  // lists or objects
    int64_t ids = 0;
    int64_t copies = 0;  // of the first field
  };

  std::span<const std::string> names_;
  std::vector<Counts> counts_;
  int64_t rows_ = 0;
};

}  // namespace ablate

#endif  // TASKS_DATA_ODD_FIELDS_H_
