; Installs for the current user, so it needs no administrator. Run through `installer`.
Unicode true
ManifestDPIAware true
RequestExecutionLevel user
SetCompressor /SOLID lzma
Name "Debrief"
OutFile "debrief-setup.exe"
Icon "icon.ico"
UninstallIcon "icon.ico"
InstallDir "$LOCALAPPDATA\Programs\Debrief"

!define CLASSES "Software\Classes"
!define UNINSTALL "Software\Microsoft\Windows\CurrentVersion\Uninstall\Debrief"
!define LAUNCHER "$INSTDIR\debriefw.exe"

Page directory
Page instfiles
UninstPage uninstConfirm
UninstPage instfiles

; Offers Debrief for the extension. If another program has it too, Windows asks the user.
!macro Associate EXTENSION DESCRIPTION
  WriteRegStr HKCU "${CLASSES}\Debrief.${EXTENSION}" "" "${DESCRIPTION}"
  WriteRegStr HKCU "${CLASSES}\Debrief.${EXTENSION}\DefaultIcon" "" "${LAUNCHER},0"
  WriteRegStr HKCU "${CLASSES}\Debrief.${EXTENSION}\shell\open\command" "" '"${LAUNCHER}" "%1"'
  WriteRegStr HKCU "${CLASSES}\.${EXTENSION}\OpenWithProgids" "Debrief.${EXTENSION}" ""
!macroend

!macro Dissociate EXTENSION
  DeleteRegKey HKCU "${CLASSES}\Debrief.${EXTENSION}"
  DeleteRegValue HKCU "${CLASSES}\.${EXTENSION}\OpenWithProgids" "Debrief.${EXTENSION}"
  DeleteRegKey /ifempty HKCU "${CLASSES}\.${EXTENSION}\OpenWithProgids"
  DeleteRegKey /ifempty HKCU "${CLASSES}\.${EXTENSION}"
!macroend

!macro AnnounceAssociations
  System::Call "shell32::SHChangeNotify(i 0x08000000, i 0, p 0, p 0)" ; SHCNE_ASSOCCHANGED
!macroend

Section
  SetOutPath "$INSTDIR"
  File "files\*"
  WriteUninstaller "$INSTDIR\uninstall.exe"
  CreateShortcut "$SMPROGRAMS\Debrief.lnk" "${LAUNCHER}"
  !insertmacro Associate "jfr" "Java flight recording"
  !insertmacro Associate "debrief" "Debrief investigation"
  !insertmacro AnnounceAssociations
  WriteRegStr HKCU "${UNINSTALL}" "DisplayName" "Debrief"
  WriteRegStr HKCU "${UNINSTALL}" "DisplayVersion" "${VERSION}"
  WriteRegStr HKCU "${UNINSTALL}" "DisplayIcon" "${LAUNCHER}"
  WriteRegStr HKCU "${UNINSTALL}" "Publisher" "The Debrief authors"
  WriteRegStr HKCU "${UNINSTALL}" "UninstallString" '"$INSTDIR\uninstall.exe"'
  WriteRegDWORD HKCU "${UNINSTALL}" "NoModify" 1
  WriteRegDWORD HKCU "${UNINSTALL}" "NoRepair" 1
SectionEnd

Section "Uninstall"
  ; By name, since the user may have chosen a folder that holds other things.
  Delete "$INSTDIR\debrief.exe"
  Delete "${LAUNCHER}"
  Delete "$INSTDIR\LICENSE-APACHE"
  Delete "$INSTDIR\LICENSE-MIT"
  Delete "$INSTDIR\THIRD-PARTY-NOTICES.txt"
  Delete "$INSTDIR\uninstall.exe"
  RMDir "$INSTDIR"
  Delete "$SMPROGRAMS\Debrief.lnk"
  !insertmacro Dissociate "jfr"
  !insertmacro Dissociate "debrief"
  !insertmacro AnnounceAssociations
  DeleteRegKey HKCU "${UNINSTALL}"
SectionEnd
