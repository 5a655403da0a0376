<!-- Each kind of joint. Click to drop a heavy ball; the bridge breaks under enough of them. -->
<game title="Joints" size="960 600" background="#141a2e">
  <control name="drop" keys="mouse_left"/>
  <sound name="crack" wave="noise" pitch="900" seconds="0.15"/>

  <template name="part"><shape fill="#4cc9f0"/><collider/><body/></template>
  <template name="peg" z="1"><shape circle="4" fill="white"/></template>
  <template name="caption" y="28"><text size="16" fill="#8b98c4"/></template>
  <!-- A weight that hangs from a peg, with a line drawn between them. -->
  <template name="hanger" y="60">
    <entity extends="peg"/>
    <entity name="weight" extends="part" x="50" y="80"><shape circle="16"/><joint end="-50 -80"/></entity>
    <entity z="-1">
      <shape box="1 2" fill="#8b98c4"/>
      <on event="tick">
        <set name="self.shape.box" to="[round(hypot(weight.x, weight.y)), 2]"/>
        <set name="self.x" to="weight.x / 2"/><set name="self.y" to="weight.y / 2"/>
        <set name="self.angle" to="atan2(weight.y, weight.x)"/>
      </on>
    </entity>
  </template>

  <scene name="main" gravity="0 900">
    <repeat count="6" as="i">
      <entity extends="caption" x="{90 + i * 156}"><text value="{['pin', 'rope', 'spring', 'slide', 'weld', 'motor'][i]}"/></entity>
    </repeat>
    <entity extends="hanger" x="90"><entity name="weight"><joint type="pin"/></entity></entity>
    <entity extends="hanger" x="246"><entity name="weight"><joint type="rope" length="150"/></entity></entity>
    <entity extends="hanger" x="402"><entity name="weight"><joint type="spring" stiffness="20" damping="0.1"/></entity></entity>

    <entity x="558" y="140" angle="70" z="-1"><shape box="190 3" fill="#8b98c4"/></entity>
    <entity extends="part" x="531" y="65">
      <shape box="34 24" corner="4" fill="#06d6a0"/>
      <joint type="slide" end="55 150"/>
      <on event="timer" every="1.4"><impulse y="-560"/></on>
    </entity>

    <entity name="arm" extends="part" x="714" y="110"><shape box="12 110" fill="#9d8df1"/><joint at="0 -50"/></entity>
    <entity extends="part" x="736" y="160" vx="-260"><shape box="56 22" fill="#ff5d8f"/><joint type="weld" to="{arm}"/></entity>
    <entity extends="peg" x="714" y="60"/>

    <entity name="fan" extends="part" x="870" y="130">
      <shape box="120 14" corner="7" fill="#ffd166"/>
      <joint type="motor" speed="120"/>
      <entity extends="peg"/>
      <entity><shape box="14 120" corner="7" fill="#ffd166"/><collider/></entity>
    </entity>

    <entity extends="caption" x="480" y="560"><text value="pivots, which break: click to drop a ball"/></entity>
    <entity x="90" y="500"><terrain box="190 220" fill="#2a3563"/></entity>
    <entity x="870" y="500"><terrain box="190 220" fill="#2a3563"/></entity>
    <repeat count="12" as="i">
      <entity extends="part" tags="plank" x="{480 + 700 * sin(i * 4 - 22)}" y="{700 * cos(i * 4 - 22) - 246}" angle="{22 - i * 4}"><shape box="56 12" corner="6" fill="#c98f5a"/><body damping="1"/></entity>
    </repeat>
    <repeat count="13" as="i">
      <entity x="{480 + 700 * sin(i * 4 - 24)}" y="{700 * cos(i * 4 - 24) - 246}">
        <joint strength="95000"/>
        <on event="snap"><play sound="crack"/></on>
      </entity>
    </repeat>
    <on event="press" control="drop">
      <spawn extends="part" x="{mouse_x()}" y="{mouse_y()}">
        <shape circle="22" fill="#dfe6ff"/><body mass="4"/>
        <on event="tick" if="self.y gt 700"><destroy/></on>
      </spawn>
    </on>
  </scene>

  <test name="the bridge holds itself, and breaks under a load">
    <wait seconds="2"/>
    <expect that="all('plank')[6].y lt 480 and round(fan.spin) == 120"/>
    <repeat count="8" as="i">
      <point x="{440 + i * 10}" y="280"/><press control="drop"/><release control="drop"/>
      <wait seconds="0.4"/>
    </repeat>
    <wait seconds="2"/>
    <expect that="all('plank')[6].y gt 520"/>
  </test>
</game>
