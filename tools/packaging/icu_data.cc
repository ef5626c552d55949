// Prints ICU's data without what serves only locales: their names, calendars, collation and word
// breaks, which are four fifths of it. Encodings, normal forms and character properties stay.
//
// The data is a header, a table of contents, the items' names, and the items.

#include <unicode/utypes.h>

#include <cstdint>
#include <cstring>
#include <iostream>
#include <string>
#include <string_view>
#include <vector>

extern "C" const char U_ICUDATA_ENTRY_POINT[];

namespace {

// Both count from the start of the table.
struct Offsets {
  uint32_t name;
  uint32_t content;
};

struct Item {
  std::string_view name;
  std::string_view content;  // with its padding
};

constexpr size_t kAlignment = 16;

template <typename T>
T Read(const char* place) {
  T value;
  std::memcpy(&value, place, sizeof value);
  return value;
}

template <typename T>
void Append(const T& value, std::string& bytes) {
  bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
}

// The last item, whose size is not stated, is a locale's.
std::vector<Item> NeededItems(const char* table) {
  const auto offsets = [&](size_t index) {
    return Read<Offsets>(table + sizeof(uint32_t) + index * sizeof(Offsets));
  };
  std::vector<Item> items;
  for (size_t i = 0; i + 1 < Read<uint32_t>(table); ++i) {
    const std::string_view name = table + offsets(i).name;
    if (name.ends_with(".cnv") || name.ends_with(".nrm") ||
        (name.ends_with(".icu") && name.find("/coll/") == std::string_view::npos)) {
      items.push_back({name, {table + offsets(i).content, table + offsets(i + 1).content}});
    }
  }
  return items;
}

}  // namespace

int main() {
  const std::string_view header(U_ICUDATA_ENTRY_POINT, Read<uint16_t>(U_ICUDATA_ENTRY_POINT));
  if (header.substr(12, 5) != "CmnD\1") {
    std::cerr << "ICU's data has a layout that this program does not know\n";
    return 1;
  }
  const std::vector<Item> items = NeededItems(header.data() + header.size());

  std::string table;
  std::string rest;
  const size_t table_size = sizeof(uint32_t) + items.size() * sizeof(Offsets);
  const auto next = [&] { return static_cast<uint32_t>(table_size + rest.size()); };
  std::vector<uint32_t> names;
  for (const Item& item : items) {
    names.push_back(next());
    rest.append(item.name).push_back('\0');
  }
  while ((header.size() + next()) % kAlignment != 0) rest.push_back('\0');
  Append(static_cast<uint32_t>(items.size()), table);
  for (size_t i = 0; i < items.size(); ++i) {
    Append(Offsets{names[i], next()}, table);
    rest.append(items[i].content);
  }
  return std::cout << header << table << rest << std::flush ? 0 : 1;
}
