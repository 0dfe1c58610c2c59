// Zip and tar archives, through libarchive. They are read once from start to end, so that they may come from
// a pipe, and so that gzip's checksum is seen.

#include "io/formats/formats.hpp"

#ifdef TEGULA_LIBARCHIVE

#include <archive.h>
#include <archive_entry.h>

#include <filesystem>

#include "core/base/optional_library.hpp"
#include "io/containers/array_choice.hpp"
#include "io/containers/scipy_sparse.hpp"
#include "io/matrix/columns.hpp"

namespace tegula::detail {
namespace {

class Archive {
 public:
  explicit Archive(InputFile& file) : file_(file) {
    TEGULA_FROM(library_, archive_read_support_format_zip_streamable)(archive_.get());
    TEGULA_FROM(library_, archive_read_support_format_tar)(archive_.get());
    require(TEGULA_FROM(library_, archive_read_open)(archive_.get(), this, nullptr, next_bytes, nullptr) ==
            ARCHIVE_OK);
  }

  /// The name of the next regular file that is not hidden.
  std::optional<std::string> next() {
    for (archive_entry* entry = nullptr;;) {
      const int status = TEGULA_FROM(library_, archive_read_next_header)(archive_.get(), &entry);
      if (status == ARCHIVE_EOF) return std::nullopt;
      // A warning is about a name's letters or an owner.
      require(status >= ARCHIVE_WARN);
      const auto size = static_cast<double>(TEGULA_FROM(library_, archive_entry_size)(entry));
      file_.require_within_limit(announced_ += size);
      const char* path = TEGULA_FROM(library_, archive_entry_pathname)(entry);
      name_ = std::filesystem::path(path == nullptr ? "?" : path).lexically_normal();
      if (TEGULA_FROM(library_, archive_entry_filetype)(entry) == AE_IFREG &&
          !name_.filename().string().starts_with('.'))
        return name_;
    }
  }

  /// That file. It refers to this.
  InputFile member() {
    return {fmt::format("{}:{}", file_.path(), name_.string()), [this](char* buffer, std::size_t size) {
              const la_ssize_t count = TEGULA_FROM(library_, archive_read_data)(archive_.get(), buffer, size);
              require(count >= 0);
              file_.require_within_limit(unpacked_ += static_cast<double>(count));
              return static_cast<std::size_t>(count);
            }};
  }

 private:
  static la_ssize_t next_bytes(archive* /*archive*/, void* self, const void** start) {
    auto& own = *static_cast<Archive*>(self);
    try {
      const std::string_view bytes = own.file_.take(InputFile::piece_bytes);
      *start = bytes.data();
      return std::ssize(bytes);
    } catch (...) {
      own.failure_ = std::current_exception();
      return -1;
    }
  }

  void require(bool has_worked) const {
    if (failure_) std::rethrow_exception(failure_);
    if (has_worked) return;
    const char* cause = TEGULA_FROM(library_, archive_error_string)(archive_.get());
    file_.fail(fmt::format("the archive is truncated, damaged or encrypted: {}",
                           cause == nullptr ? "it ends too soon" : trimmed(cause)));
  }

  InputFile& file_;
  OptionalLibrary library_{TEGULA_LIBARCHIVE, file_};
  std::shared_ptr<archive> archive_{TEGULA_FROM(library_, archive_read_new)(),
                                    TEGULA_FROM(library_, archive_read_free)};
  std::exception_ptr failure_;
  std::filesystem::path name_;
  double announced_ = 0;
  double unpacked_ = 0;
};

// The SuiteSparse collection has NAME/NAME.mtx, and beside it NAME_b.mtx and NAME_coord.mtx.
bool is_collections(const std::filesystem::path& member, Role role) {
  const char* suffix = role == Role::vectors ? "_b" : role == Role::points ? "_coord" : "";
  return member.has_parent_path() && member.stem() == member.parent_path().filename().string() + suffix &&
         (member.extension() == ".mtx" || member.extension() == ".rb");
}

}  // namespace

FileMatrix read_archive(InputFile& file, const ReadOptions& options) {
  Archive archive(file);
  ArrayChoice choice(file, options, true);
  ScipySparse sparse;
  ReadOptions of_member = options;
  of_member.array.clear();
  const auto chosen_of = [&](const auto& matrix) {
    return with_columns(file, of_member,
                        [&](InputFile& /*file*/, const ReadOptions& how) { return matrix(how); });
  };
  while (const std::optional<std::string> name = archive.next()) {
    refuse_foreign_member(file, *name);
    InputFile member = archive.member();
    const bool may_be_sparse = options.array.empty() && ScipySparse::has_member(*name);
    if (may_be_sparse) sparse.add(*name, member, options);
    // NumPy's own names have no extension.
    choice.offer(name->ends_with(".npy") ? name->substr(0, name->rfind('.')) : *name,
                 is_collections(*name, options.role), [&] {
                   if (may_be_sparse)
                     return chosen_of([&](const ReadOptions& /*how*/) { return sparse.dense(file, *name); });
                   FileMatrix matrix = read_unpacked(member, of_member);
                   member.skip_rest();
                   return matrix;
                 });
  }
  file.skip_rest();
  return sparse.is_complete() ? chosen_of([&](const ReadOptions& how) { return sparse.matrix(file, how); })
                              : choice.result();
}

}  // namespace tegula::detail

#else

tegula::detail::FileMatrix tegula::detail::read_archive(InputFile& file, const ReadOptions& /*options*/) {
  file.fail(
      "this is an .npz, zip or tar archive, and this build has no libarchive; unpack it, or build with "
      "libarchive");
}

#endif
