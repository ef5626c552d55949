#ifndef RESULTS_DOCUMENT_CHARTS_SHORT_NAMES_H_
#define RESULTS_DOCUMENT_CHARTS_SHORT_NAMES_H_

#include <map>
#include <set>
#include <string>

#include "results/document/charts/chart.h"

namespace ablate::svg {

// Shorter forms of the names in one chart, which still tell them apart. A name loses its middle,
// unless that is where it differs from another.
class ShortNames {
 public:
  explicit ShortNames(const std::set<std::string>& names);
  ShortNames(const auto& items, auto name_of)
      : ShortNames([&] {
          std::set<std::string> names;
          for (const auto& item : items) names.insert(item.*name_of);
          return names;
        }()) {}

  const chart::Forms& Of(const std::string& name) const { return forms_.at(name); }
  // The first of those that fits, or else the last.
  const std::string& Within(const std::string& name, double width) const;

 private:
  std::map<std::string, chart::Forms> forms_;
};

}  // namespace ablate::svg

#endif  // RESULTS_DOCUMENT_CHARTS_SHORT_NAMES_H_
