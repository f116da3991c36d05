<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE language>
<!-- For the output of nvdisasm. -->
<language name="Kernelpad SASS" section="Assembler" version="1" kateversion="5.79" extensions="*.sass">
  <highlighting>
    <contexts>
      <context name="Statement" attribute="Normal" lineEndContext="#stay">
        <DetectSpaces/>
        <Detect2Chars char="/" char1="/" attribute="Comment" context="Line comment"/>
        <Detect2Chars char="/" char1="*" attribute="Comment" context="Block comment"/>
        <RegExpr String="@!?U?P\w+" attribute="Control"/>
        <RegExpr String="[\w$.]+:" attribute="Label"/>
        <RegExpr String="\.\w+" attribute="Directive" context="Operands"/>
        <RegExpr String="(?:BRA|BRX|JMP|CALL|RET|EXIT|BAR|BSSY|BSYNC|WARPSYNC|SSY|SYNC)\b[\w.]*" attribute="Control"
                 context="Operands"/>
        <RegExpr String="(?:U?LD[GSLC]?U?|LDSM|LDGSTS|ST[GSL]?|ATOM[GS]?|REDG?)\b[\w.]*" attribute="Memory"
                 context="Operands"/>
        <RegExpr String="[A-Z][\w.]*" attribute="Opcode" context="Operands"/>
        <RegExpr String="[\w$]+"/>
      </context>
      <context name="Operands" attribute="Normal" lineEndContext="#pop">
        <DetectSpaces/>
        <Detect2Chars char="/" char1="/" attribute="Comment" context="Line comment"/>
        <Detect2Chars char="/" char1="*" attribute="Comment" context="Block comment"/>
        <RegExpr String="SR_[\w.]+" attribute="Built-in"/>
        <RegExpr String="`\([^)]*\)" attribute="Label"/>
        <RegExpr String="\b(?:c|desc)(?=\[)" attribute="Type"/>
        <RegExpr String="\.\w+" attribute="Type"/>
        <DetectIdentifier/>
        <RegExpr String="\d(?:e[-+]|[\w.])*" attribute="Number"/>
        <RangeDetect char="&quot;" char1="&quot;" attribute="String"/>
      </context>
      <context name="Line comment" attribute="Comment" lineEndContext="#pop"/>
      <context name="Block comment" attribute="Comment" lineEndContext="#stay">
        <Detect2Chars char="*" char1="/" context="#pop"/>
      </context>
    </contexts>
    <itemDatas>
      <itemData name="Normal" defStyleNum="dsNormal"/>
      <itemData name="Control" defStyleNum="dsControlFlow"/>
      <itemData name="Opcode" defStyleNum="dsKeyword"/>
      <itemData name="Directive" defStyleNum="dsPreprocessor"/>
      <itemData name="Type" defStyleNum="dsDataType"/>
      <itemData name="Memory" defStyleNum="dsExtension"/>
      <itemData name="Built-in" defStyleNum="dsBuiltIn"/>
      <itemData name="Label" defStyleNum="dsFunction"/>
      <itemData name="Number" defStyleNum="dsDecVal"/>
      <itemData name="String" defStyleNum="dsString"/>
      <itemData name="Comment" defStyleNum="dsComment"/>
    </itemDatas>
  </highlighting>
</language>
