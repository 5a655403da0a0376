<!-- Sound from tones: notes that come from where their bars are, music that cross-fades, and volume groups. -->
<game title="Sound" size="960 600">
  <control name="strike" keys="mouse_left"/>
  <control name="change" keys="space"/>
  <axis name="loudness" negative="down" positive="up"/>
  <sound name="note" pitch="C5" seconds="0.7" volume="0.6"/>
  <sound name="day" wave="triangle" pitch="C3 G3 E4 G3 A2 E3 C4 E3 F2 C3 A3 C3 G2 D3 B3 D3" seconds="5" volume="0.4"/>
  <sound name="night" pitch="A3 E4 C4 0 F3 C4 A3 0 D3 A3 E3 0" seconds="9" volume="0.4"/>
  <template name="label" layer="hud" x="480"><text size="20" fill="#fff3dc"/></template>

  <scene name="main">
    <var name="tune" value="day"/>
    <entity name="sky" x="480" y="300">
      <shape box="960 600" fill="#4f7fc8" gradient="linear-gradient(#667, white)"/>
    </entity>
    <repeat count="2" as="i">
      <entity x="480" y="{210 + i * 160}" angle="{3 - i * 6}"><shape box="760 12" corner="6" fill="#2c2444"/></entity>
    </repeat>
    <repeat count="8" as="i">
      <entity tags="bar" x="{165 + i * 90}" y="290">
        <var name="semitones" value="{[0, 2, 4, 7, 9, 12, 14, 16][i]}"/>
        <shape box="70 {320 - i * 20}" corner="14" fill="hsl({i * 42} 90% 70%)" gradient="linear-gradient(white, #ccd)"/>
        <text value="{['C', 'D', 'E', 'G', 'A'][i % 5]}" size="28" weight="bold" fill="#2c2444"/>
        <on event="press" control="strike" if="abs(mouse_x() - self.x) lt 45 and abs(mouse_y() - self.y) lt 160">
          <play sound="note" speed="{2 ** (self.semitones / 12)}"/>
          <set name="self.scale" to="0.85"/><tween name="self.scale" to="1" seconds="0.7" ease="out_elastic"/>
        </on>
      </entity>
    </repeat>
    <entity extends="label" y="50">
      <text value="Click a bar · Space changes the tune · Up and Down set its volume"/>
    </entity>
    <entity extends="label" y="530">
      <text value="Playing “{scene.tune}” at {volume('music') * 100:.0f}%" size="26"/>
    </entity>

    <on event="start"><music sound="day"/><volume group="music" to="0.5"/></on>
    <on event="press" control="change">
      <set name="scene.tune" to="'night' if scene.tune == 'day' else 'day'"/>
      <music sound="{scene.tune}" fade="2"/>
      <tween name="sky.shape.fill" to="'#4f7fc8' if scene.tune == 'day' else '#35286c'" seconds="2"/>
    </on>
    <on event="tick" if="axis('loudness')">
      <volume group="music" to="clamp(volume('music') + axis('loudness') * dt, 0, 1)"/>
    </on>
  </scene>

  <test name="the music changes and turns down, and the effects stay as they were">
    <press control="change"/><press key="down"/><wait seconds="1"/>
    <expect that="scene.tune == 'night' and volume('music') == 0 and volume('effects') == 1"/>
  </test>
  <test name="a click strikes one bar">
    <point x="255" y="290"/><press control="strike"/><wait seconds="0.03"/>
    <expect that="all('bar')[1].scale != 1 and all('bar')[0].scale == 1"/>
  </test>
</game>
