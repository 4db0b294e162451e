<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-java-flight-recording">
    <comment>Java flight recording</comment>
    <icon name="debrief"/>
    <glob pattern="*.jfr"/>
    <magic priority="50">
      <match type="string" offset="0" value="FLR\0"/>
    </magic>
  </mime-type>
  <mime-type type="application/x-debrief-investigation">
    <comment>Debrief investigation</comment>
    <sub-class-of type="application/json"/>
    <icon name="debrief"/>
    <glob pattern="*.debrief"/>
  </mime-type>
</mime-info>
