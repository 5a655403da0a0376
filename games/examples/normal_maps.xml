<!-- One flat picture, with a map more in each panel, under a sun, the sky and a moving lamp. -->
<game title="Normal maps" size="960 600" background="#0e1120">
  <control name="night" keys="space" pad="a"/>
  <material name="plain" texture="parts/stones.png"/>
  <material name="bumpy" texture="parts/stones.png" normal_map="parts/stones_normals.png"/>
  <material name="occluded" texture="parts/stones.png" normal_map="parts/stones_normals.png"
            occlusion_map="parts/stones_occlusion.png"/>
  <material name="baked" texture="parts/stones.png" normal_map="parts/stones_normals.png"
            occlusion_map="parts/stones_occlusion.png" shadow_map="parts/stones_shadow.png"/>

  <scene name="main" ambient="#585c78" ambient_sky="#6f94dc" ambient_ground="#4a2c24">
    <repeat count="4" as="i">
      <entity x="{129 + i * 234}" y="290">
        <terrain box="218 440" solid="false" material="{['plain', 'bumpy', 'occluded', 'baked'][i]}"/>
      </entity>
      <entity layer="hud" x="{129 + i * 234}" y="42">
        <text value="{['Colour alone', '+ normal map', '+ occlusion map', '+ shadow map'][i]}" size="19" weight="medium"/>
      </entity>
    </repeat>
    <!-- The shadow map was baked for a sun at this angle and elevation. -->
    <entity name="day" angle="45"><sun color="#ffd9a8" intensity="0.45" tilt="20" shadows="false"/></entity>
    <entity name="lamp" y="380">
      <shape circle="6" fill="ivory" emissive="true"/><light color="#5fd8ff" radius="260" height="45" intensity="1.2"/>
      <on event="tick"><set name="self.x" to="480 + sin(time * 30) * 400"/></on>
    </entity>
    <entity layer="hud" x="480" y="555"><text value="Space turns the sun off and on, which leaves the sky and the lamp." size="18"/></entity>
    <on event="press" control="night"><set name="day.visible" to="not day.visible"/></on>
  </scene>

  <test name="the lamp still shines when the sun is off">
    <let name="by_day" to="light_at(60, 100)"/>
    <press control="night"/><wait seconds="0.1"/>
    <expect that="light_at(60, 100) lt by_day - 0.2 and light_at(lamp.x, lamp.y) gt 0.8"/>
  </test>
</game>
