cmake_minimum_required(VERSION 3.20.6...3.28)

project(SpineUSGuide)

# PLACEHOLDERS: the project has no public address yet. Set these four, and scm_url in SpineUSGuide.json, before
# submitting it. The Extensions Index reads the addresses as quoted literals, so they cannot share a variable.
set(EXTENSION_CONTRIBUTORS "SpineUSGuide contributors")
set(EXTENSION_HOMEPAGE "https://example.invalid/SlicerSpineUSGuide")
set(EXTENSION_ICONURL "https://example.invalid/SlicerSpineUSGuide/raw/main/SpineUSGuide/Resources/Icons/SpineUSGuide.png")
set(EXTENSION_SCREENSHOTURLS "https://example.invalid/SlicerSpineUSGuide/raw/main/Docs/images/scene.png")

set(EXTENSION_DESCRIPTION "Finds target planes, epidural targets and their depth in lumbar ultrasound. For research only.")
set(EXTENSION_DEPENDS "PyTorch SlicerOpenIGTLink")

find_package(Slicer REQUIRED)
include(${Slicer_USE_FILE})

# Installs every file under the given paths, which are relative to the calling folder.
function(spineusguide_install name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "GLOBS;OPTIONS")
  file(GLOB_RECURSE files RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS ${ARG_GLOBS})
  list(FILTER files EXCLUDE REGEX "(^|/)(__pycache__/|\\.)")
  set(scripts ${files})
  list(FILTER scripts INCLUDE REGEX "\\.py$")
  list(FILTER files EXCLUDE REGEX "\\.py$")
  slicerMacroBuildScriptedModule(NAME ${name} SCRIPTS ${scripts} RESOURCES ${files} ${ARG_OPTIONS})
endfunction()

# From here, not from the module's folder: Slicer's macro leaves a path with ".." out of the install.
spineusguide_install(SpineUSGuideLogic GLOBS SpineUSGuideLogic/* Resources/PLUS/*)
add_subdirectory(SpineUSGuide)

include(${Slicer_EXTENSION_GENERATE_CONFIG})
include(${Slicer_EXTENSION_CPACK})
