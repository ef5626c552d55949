#ifndef RESULTS_DOCUMENT_COLUMNS_H_
#define RESULTS_DOCUMENT_COLUMNS_H_

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "results/document/document.h"

namespace ablate {

// A table's column: its heading, and how each row fills it.
template <typename Row>
struct Column {
  TableColumn heading;
  std::function<TableCell(const Row&)> cell;
};

// `rows` holds Rows or pointers to them.
template <typename Row>
DocumentTable TabulateAll(const auto& rows, const std::vector<Column<Row>>& columns) {
  DocumentTable table;
  for (const Column<Row>& column : columns) table.columns.push_back(column.heading);
  for (const auto& row : rows) {
    std::vector<TableCell>& cells = table.rows.emplace_back();
    for (const Column<Row>& column : columns) {
      if constexpr (requires { *row; }) {
        cells.push_back(column.cell(*row));
      } else {
        cells.push_back(column.cell(row));
      }
    }
  }
  return table;
}

// The same, less the columns that no row fills.
template <typename Row>
DocumentTable Tabulate(const auto& rows, const std::vector<Column<Row>>& columns) {
  DocumentTable table = TabulateAll(rows, columns);
  table.DropEmptyColumns();
  return table;
}

template <typename Row>
Column<Row> TextColumn(std::string title, std::string Row::* text) {
  return {{std::move(title), false}, [text](const Row& row) { return TableCell{row.*text}; }};
}

template <typename Row>
Column<Row> SubjectColumn(std::string title, std::string Row::* name) {
  return {{std::move(title), false},
          [name](const Row& row) { return TableCell{.text = row.*name, .subject = row.*name}; }};
}

inline TableCell CountCell(int64_t count) { return {std::to_string(count), count}; }

}  // namespace ablate

#endif  // RESULTS_DOCUMENT_COLUMNS_H_
