<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-kernelpad">
    <comment>Kernelpad project</comment>
    <sub-class-of type="text/plain"/>
    <icon name="kernelpad"/>
    <glob pattern="*.kpad"/>
  </mime-type>
</mime-info>
