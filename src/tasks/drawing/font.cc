#include "tasks/drawing/font.h"

#include <fontconfig/fontconfig.h>
#include <freetype/freetype.h>
#include <fribidi/fribidi.h>

#include <algorithm>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "tasks/classes/unicode.h"

namespace plumb::tasks {
namespace {

template <class T, class Returned = void>
using Owned = std::unique_ptr<T, Returned (*)(T*)>;

using Characters = std::vector<FriBidiChar>;

constexpr FriBidiChar kEllipsis = 0x2026;
constexpr int kSubpixels = 64;  // FreeType measures in these.

Characters characters_of(std::string_view text) {
  const std::u32string decoded = code_points(text);
  return {decoded.begin(), decoded.end()};
}

// From left to right, and without the marks that only steer the direction.
Characters in_visual_order(const Characters& logical) {
  Characters visual(logical.size());
  const auto length = static_cast<FriBidiStrIndex>(logical.size());
  FriBidiParType direction = FRIBIDI_PAR_LTR;
  if (length == 0 || fribidi_log2vis(logical.data(), length, &direction, visual.data(), nullptr,
                                     nullptr, nullptr) == 0) {
    return logical;
  }
  visual.resize(
      std::max(fribidi_remove_bidi_marks(visual.data(), length, nullptr, nullptr, nullptr), 0));
  return visual;
}

}  // namespace

// The system's fonts, best first. Each is opened when a character first needs it.
class Font::Faces {
 public:
  explicit Faces(int size) : size_(size) {
    FT_Library library = nullptr;
    FT_Init_FreeType(&library);
    library_.reset(library);
    if (!library_ || !config_) return;
    const Owned<FcPattern> wanted(
        FcNameParse(reinterpret_cast<const FcChar8*>("sans-serif:bold:scalable=true")),
        FcPatternDestroy);
    FcConfigSubstitute(config_.get(), wanted.get(), FcMatchPattern);
    FcDefaultSubstitute(wanted.get());
    FcResult result = FcResultMatch;
    fonts_.reset(FcFontSort(config_.get(), wanted.get(), FcTrue, nullptr, &result));
  }

  [[nodiscard]] int size() const { return size_; }

  // Null if no font can be opened. The result is valid until the next call.
  FT_GlyphSlot glyph_of(FriBidiChar character, FT_Int32 flags = FT_LOAD_DEFAULT) {
    FT_Face face = face_for(character);
    if (face == nullptr) face = face_for('?');
    const FT_Int32 all_flags = flags | FT_LOAD_NO_BITMAP | FT_LOAD_TARGET_LIGHT;
    return face != nullptr && FT_Load_Char(face, character, all_flags) == 0 ? face->glyph : nullptr;
  }

  int width_of(std::span<const FriBidiChar> characters) {
    int width = 0;
    for (const FriBidiChar character : characters) {
      if (const auto* glyph = glyph_of(character)) width += advance_of(*glyph);
    }
    return width;
  }

  // What is drawn of `text`, from left to right.
  Characters lay_out(std::string_view text, int max_width) {
    Characters characters = characters_of(text);
    if (width_of(in_visual_order(characters)) > max_width) {
      int width = width_of({&kEllipsis, 1});
      const auto overflows = [&](FriBidiChar next) {
        return (width += width_of({&next, 1})) > max_width;
      };
      characters.erase(std::ranges::find_if(characters, overflows), characters.end());
      characters.push_back(kEllipsis);
    }
    return in_visual_order(characters);
  }

  static int advance_of(const FT_GlyphSlotRec& glyph) {
    return static_cast<int>((glyph.advance.x + kSubpixels / 2) / kSubpixels);
  }

 private:
  using Face = Owned<FT_FaceRec, FT_Error>;

  Face open_face(const FcPattern* font) {
    FcChar8* path = nullptr;
    int index = 0;
    FT_Face opened = nullptr;
    FcPatternGetInteger(font, FC_INDEX, 0, &index);
    if (FcPatternGetString(font, FC_FILE, 0, &path) != FcResultMatch ||
        FT_New_Face(library_.get(), reinterpret_cast<const char*>(path), index, &opened) != 0) {
      return {nullptr, FT_Done_Face};
    }
    Face face(opened, FT_Done_Face);
    if (!FT_IS_SCALABLE(opened) || FT_Set_Pixel_Sizes(opened, 0, size_) != 0) face.reset();
    return face;
  }

  FT_Face face_for(FriBidiChar character) {
    if (!fonts_) return nullptr;
    for (const FcPattern* font : std::span(fonts_->fonts, fonts_->nfont)) {
      FcCharSet* covered = nullptr;
      if (FcPatternGetCharSet(font, FC_CHARSET, 0, &covered) != FcResultMatch ||
          FcCharSetHasChar(covered, character) == FcFalse) {
        continue;
      }
      if (!faces_.contains(font)) faces_.emplace(font, open_face(font));
      if (const Face& face = faces_.at(font)) return face.get();
    }
    return nullptr;
  }

  int size_;
  Owned<FT_LibraryRec_, FT_Error> library_{nullptr, FT_Done_FreeType};
  Owned<FcConfig> config_{FcInitLoadConfigAndFonts(), FcConfigDestroy};
  Owned<FcFontSet> fonts_{nullptr, FcFontSetDestroy};
  std::map<const FcPattern*, Face> faces_;  // Null for one that cannot be used.
};

Outcome<Font> Font::open(int size) {
  Font font;
  font.faces_ = std::make_shared<Faces>(size);
  if (font.faces_->glyph_of('?') != nullptr) return font;
  return LoadError(ErrorCode::system,
                   "drawing labels needs a font, and Fontconfig finds none; on Debian, install "
                   "fontconfig-config and fonts-dejavu-core");
}

bool Font::has_all_of(std::string_view text) {
  return std::ranges::all_of(in_visual_order(characters_of(text)), [&](FriBidiChar character) {
    const auto* glyph = faces_->glyph_of(character);
    return glyph != nullptr && glyph->glyph_index != 0;
  });
}

int Font::width_of(std::string_view text, int max_width) {
  return faces_->width_of(faces_->lay_out(text, max_width));
}

void Font::paint(Picture& canvas, std::string_view text, int max_width, int x, int y,
                 Colour colour) {
  // Text looks centred when its baseline is this share of an em below the middle.
  constexpr double kBaselineDrop = 0.35;
  const int baseline = y + static_cast<int>(kBaselineDrop * faces_->size());
  for (const FriBidiChar character : faces_->lay_out(text, max_width)) {
    const auto* glyph = faces_->glyph_of(character, FT_LOAD_RENDER);
    if (glyph == nullptr) continue;
    const FT_Bitmap& ink = glyph->bitmap;
    for (int row = 0; std::cmp_less(row, ink.rows); ++row) {
      for (int column = 0; std::cmp_less(column, ink.width); ++column) {
        paint_pixel(canvas, x + glyph->bitmap_left + column, baseline - glyph->bitmap_top + row,
                    colour, ink.buffer[row * ink.pitch + column] / 255.0);
      }
    }
    x += Faces::advance_of(*glyph);
  }
}

}  // namespace plumb::tasks
